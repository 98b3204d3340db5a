/** Parts of a page that the server renders: loaded once seen, and again while work is pending. */

import { fetchText } from "./api.js";
import { failure, working } from "./dom.js";
import { localiseTimes } from "./times.js";

const POLL_MS = 500;

/** @type {WeakMap<Element, object>} The latest request for each element: older ones are dropped. */
const latest = new WeakMap();

/**
 * @param {HTMLElement} element
 * @param {Node} content
 */
export function show(element, content) {
  latest.set(element, {});
  element.replaceChildren(content);
}

/**
 * @param {HTMLElement} element
 * @param {string} url
 */
export async function load(element, url) {
  if (!element.hasChildNodes()) show(element, working("Loading…"));
  const request = {};
  latest.set(element, request);
  const isLatest = () => latest.get(element) === request;
  try {
    const html = await fetchText(url);
    if (!isLatest()) return;
    element.innerHTML = html;
  } catch (error) {
    if (isLatest()) show(element, failure(error, () => load(element, url)));
    return;
  }
  localiseTimes(element);
  loadVisible(element);
  if (element.querySelector("[data-pending]")) {
    setTimeout(() => isLatest() && load(element, url), POLL_MS);
  }
}

/** @param {ParentNode} within */
export function loadVisible(within) {
  for (const element of within.querySelectorAll("[data-fragment]")) {
    const due = !latest.has(element) && !element.closest("details:not([open])");
    if (due && element instanceof HTMLElement) load(element, String(element.dataset.fragment));
  }
}

/** @param {Element} element Opened if it is folded away, and scrolled to. */
export function reveal(element) {
  const details = element.closest("details");
  if (details) details.open = true;
  (details ?? element).scrollIntoView({ block: "start" });
}
