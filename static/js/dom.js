/** Small pieces of page. Text only ever goes in as text. */

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element;
}

/**
 * Handles an event for every element, present or future, that matches.
 * @param {string} type
 * @param {string} selector
 * @param {(element: HTMLElement | SVGElement, event: Event) => void} handle
 */
export function on(type, selector, handle) {
  const listener = (/** @type {Event} */ event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element instanceof HTMLElement || element instanceof SVGElement) handle(element, event);
  };
  document.addEventListener(type, listener, { capture: true }); // "toggle" does not bubble.
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} step
 * @param {number} [fraction] Left out where it is not known.
 */
export function working(step, fraction) {
  const bar = make("progress", { ariaLabel: "Progress", ...(fraction ? { value: fraction } : {}) });
  return make("div", { className: "working", role: "status" }, bar, step);
}

/**
 * @param {unknown} error
 * @param {() => void} [retry]
 */
export function failure(error, retry) {
  const message = error instanceof Error ? error.message : String(error);
  const button = retry ? [" ", make("button", { onclick: retry }, "Try again")] : [];
  return make("p", { className: "notice error", role: "alert" }, message, ...button);
}

/** @param {string} text Shown once, so it comes with a button that copies it. */
export function secret(text) {
  const button = make("button", {}, "Copy");
  button.dataset.copy = text;
  return make("span", { className: "actions secret" }, make("code", { id: "secret" }, text), button);
}

/**
 * Whether replacing this part would lose what someone has typed or ticked, or a form that they have opened.
 * @param {Element} part
 */
export function isInUse(part) {
  return Boolean(part.querySelector("form[data-edited], form :is(input, textarea, select):focus, details[open]:focus-within form"));
}
