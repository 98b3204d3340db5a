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
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
export async function send(form, button) {
  const body = nested(new FormData(form, button));
  form.querySelector(".error")?.remove();
  button?.toggleAttribute("disabled", true);
  try {
    // By attribute, since a field named "dataset" or "action" hides the form's own property.
    const [url, method] = ["action", "data-method"].map((name) => String(form.getAttribute(name)));
    const answer = await fetchText(url, body, method);
    sessionStorage.setItem(DONE, button?.dataset.done ?? "Saved.");
    if (form.hasAttribute("data-visit")) location.assign(JSON.parse(answer).url);
    else location.reload();
  } catch (error) {
    form.append(failure(error));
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
