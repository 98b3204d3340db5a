/** Forms that post to the API. A refusal shows in place, and what was typed stays. */

import { fetchText } from "./api.js";
import { byId, failure } from "./dom.js";

const DONE = "backtrail-done";

/**
 * A field named "a.b" is sent as b within a.
 * @param {FormData} fields
 */
function nested(fields) {
  /** @type {Record<string, any>} */
  const body = {};
  for (const [name, value] of fields) {
    const [outer, inner] = name.split(".");
    body[outer] = inner ? { ...body[outer], [inner]: value } : value;
  }
  return body;
}

/**
 * A local time gains its zone, `data-unless` names a field that replaces this one, a button's
 * `data-choose` names the list of what is ticked, and the form's `data-with` holds the rest.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
function bodyOf(form, button) {
  const body = { ...JSON.parse(form.dataset.with ?? "{}"), ...nested(new FormData(form, button)) };
  for (const field of form.querySelectorAll("input, select")) {
    if (!(field instanceof HTMLInputElement || field instanceof HTMLSelectElement)) continue;
    if (field.type === "datetime-local" && field.value) body[field.name] = new Date(field.value).toISOString();
    if (field.dataset.unless && body[field.dataset.unless]) delete body[field.name];
  }
  if (button?.dataset.choose) {
    const ticked = [...form.querySelectorAll("[data-choice]:checked")];
    body[button.dataset.choose] = ticked.map((box) => JSON.parse(String(box.getAttribute("data-choice"))));
  }
  return body;
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button Its `data-done` may quote a field of the answer, as {name}.
 *   Its `data-joined` replaces that where the answer says `joined`.
 */
export async function send(form, button) {
  const body = bodyOf(form, button);
  form.querySelector(".error")?.remove();
  button?.toggleAttribute("disabled", true);
  try {
    // By attribute, since a field named "dataset" or "action" hides the form's own property.
    const [url, method] = ["action", "data-method"].map((name) => String(form.getAttribute(name)));
    const answer = JSON.parse((await fetchText(url, body, method)) || "{}");
    const done = (answer.joined ? button?.dataset.joined : undefined) ?? button?.dataset.done ?? "Saved.";
    sessionStorage.setItem(DONE, done.replace(/\{(\w+)\}/, (_, name) => answer[name]));
    if (form.hasAttribute("data-visit")) location.assign(answer.url);
    else location.reload();
  } catch (error) {
    (button?.closest("form > .inline") ?? form).append(failure(error));
  } finally {
    button?.toggleAttribute("disabled", false);
  }
}

/** Says, on the page that follows a form, what the form did. */
export function announceLastChange() {
  const message = sessionStorage.getItem(DONE);
  sessionStorage.removeItem(DONE);
  if (message) Object.assign(byId("done"), { textContent: message, hidden: false });
}
