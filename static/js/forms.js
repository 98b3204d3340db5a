/** Forms that post to the API. A refusal shows in place, and what was typed stays. */

import { csrf, fetchText, refusal, UNREACHABLE, withQuery } from "./api.js";
import { byId, failure, secret, working } from "./dom.js";

const DONE = "backtrail-done";
const SECRET = "backtrail-secret";
const PLACE = "backtrail-place";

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
 * Each child of a list is an object, made of its `data-field`s. One left blank is left out.
 * @param {Element} list
 */
function rowsOf(list) {
  const rows = [...list.children].map((row) => [...cellsOf(row)].map((cell) => [cell.dataset.field, cell.value]));
  return rows.filter((cells) => cells.some(([, value]) => value)).map((cells) => Object.fromEntries(cells));
}

/**
 * @param {Element} row
 * @returns {NodeListOf<HTMLInputElement | HTMLSelectElement>}
 */
function cellsOf(row) {
  return row.querySelectorAll("[data-field]");
}

/** @param {Element} list */
export function addRow(list) {
  const row = /** @type {Element} */ (list.children[0].cloneNode(true));
  for (const cell of cellsOf(row)) cell.value = "";
  list.append(row);
  cellsOf(row)[0].focus();
}

/**
 * A blank one stays, for the next to be copied from.
 * @param {Element} row
 */
export function removeRow(row) {
  if (row.parentElement?.children.length === 1) addRow(row.parentElement);
  row.remove();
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
  for (const list of form.querySelectorAll("[data-rows]")) body[String(list.getAttribute("data-rows"))] = rowsOf(list);
  if (button?.dataset.choose) {
    const ticked = [...form.querySelectorAll("[data-choice]:checked")];
    body[button.dataset.choose] = ticked.map((box) => JSON.parse(String(box.getAttribute("data-choice"))));
  }
  return body;
}

/**
 * @param {HTMLFormElement} form With `data-visit` it leads to that address, or else to the answer's.
 * @param {HTMLElement | null} button Its `data-done` may quote a field of the answer, as {name}.
 *   Its `data-joined` replaces that where the answer says `joined`, and its `data-secret`
 *   names a field of the answer that is shown once.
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
    if (button?.dataset.secret) sessionStorage.setItem(SECRET, answer[button.dataset.secret]);
    sessionStorage.setItem(PLACE, form.closest("[tabindex][id]")?.id ?? "");
    if (form.hasAttribute("data-visit")) location.assign(form.getAttribute("data-visit") || answer.url);
    else location.reload();
  } catch (error) {
    (button?.closest("form > .inline") ?? form).append(failure(error));
  } finally {
    button?.toggleAttribute("disabled", false);
  }
}

/**
 * Posts the chosen file as it is to `data-upload`, with its form's other fields as the query, and
 * announces the answer's summary.
 * @param {HTMLInputElement} input
 */
export async function sendFile(input) {
  const [file] = input.files ?? [];
  const status = byId(String(input.dataset.status));
  if (!file) return;
  status.replaceChildren(working(`Loading ${file.name}…`));
  try {
    const request = { method: "POST", body: file, headers: { ...csrf, "Content-Type": "application/octet-stream" } };
    const fields = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(input.form ?? undefined)));
    const response = await fetch(withQuery(String(input.dataset.upload), { ...fields, name: file.name }), request).catch(() => {
      throw new Error(UNREACHABLE);
    });
    if (!response.ok) throw refusal(response.status, await response.text());
    sessionStorage.setItem(DONE, `${file.name}: ${(await response.json()).summary}`);
    location.reload();
  } catch (error) {
    status.replaceChildren(failure(error));
  } finally {
    input.value = "";
  }
}

/** Says, on the page that follows a form, what the form did. The keyboard goes on from where it was. */
export function announceLastChange() {
  const [message, shownOnce, place] = [DONE, SECRET, PLACE].map((key) => sessionStorage.getItem(key));
  for (const key of [DONE, SECRET, PLACE]) sessionStorage.removeItem(key);
  if (place) document.getElementById(place)?.focus({ preventScroll: true });
  if (message) Object.assign(byId("done"), { textContent: message, hidden: false });
  if (shownOnce) {
    byId("done").append(secret(shownOnce));
    history.scrollRestoration = "manual"; // Or the reload could scroll past it.
  }
}
