/** Checks or imports a lineage document. The file goes as it is, in whatever encoding. */

import { csrf, refusal, UNREACHABLE, withQuery } from "./api.js";
import { byId, failure, on, working } from "./dom.js";
import { load } from "./fragments.js";

/**
 * @typedef {{ transformation: string | null, expression: string | null }} How
 * @typedef {{ change: string, subject: string, breaking: boolean, before: How, after: How }} Change
 * @typedef {{ verdict: "safe" | "breaking" | "unknown", summary: string, changes: Change[],
 *   unchecked: string[], notes: string[] }} Report
 */

const TONES = { safe: "success", breaking: "error", unknown: "warning" };
const outcome = byId("outcome");

/**
 * @param {string} tag
 * @param {object} properties
 * @param {(Node | string)[]} children
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {Change} change */
function changeLine({ change, subject, breaking, before, after }) {
  const words = (/** @type {How} */ how) => Object.values(how).filter(Boolean).join(": ") || "not stated";
  const tag = make("span", { className: breaking ? "tag loss" : "tag" }, breaking ? "breaking" : "safe");
  const detail = change === "changed" ? [make("small", {}, `Was ${words(before)}; now ${words(after)}`)] : [];
  return make("p", {}, tag, ` ${change} `, make("code", {}, subject), ...detail);
}

/** @param {Report} report */
function checked(report) {
  return [
    make("p", { className: `notice summary ${TONES[report.verdict]}` }, report.summary),
    ...report.unchecked.map((text) => make("p", {}, make("span", { className: "tag doubt" }, "not compared"), ` ${text}`)),
    ...report.changes.map(changeLine),
    ...report.notes.map((text) => make("p", { className: "quiet" }, text)),
  ];
}

/** @param {{ url: string, summary: string }[]} versions */
function imported(versions) {
  const lines = versions.map(({ url, summary }) => make("p", {}, make("a", { href: url }, summary)));
  return [make("div", { className: "notice success" }, ...lines)];
}

on("submit", "#document", async (form, event) => {
  event.preventDefault();
  const button = /** @type {HTMLButtonElement} */ (/** @type {SubmitEvent} */ (event).submitter);
  const { file, ...fields } = Object.fromEntries(new FormData(/** @type {HTMLFormElement} */ (form)));
  const query = /** @type {Record<string, string>} */ (fields);
  query.written_at &&= new Date(query.written_at).toISOString();
  outcome.replaceChildren(working("Reading the document…"));
  button.disabled = true;
  try {
    const request = { method: "POST", headers: { ...csrf, "Content-Type": "application/json" }, body: file };
    const response = await fetch(withQuery(button.formAction, query), request).catch(() => {
      throw new Error(`${UNREACHABLE} If the file has changed, choose it again.`);
    });
    if (!response.ok) throw refusal(response.status, await response.text());
    const answer = await response.json();
    outcome.replaceChildren(...(answer.versions ? imported(answer.versions) : checked(answer)));
    load(byId("derived"), String(byId("derived").dataset.fragment));
  } catch (error) {
    outcome.replaceChildren(failure(error));
  } finally {
    button.disabled = false;
  }
});
