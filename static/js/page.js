/** What every page does. */

import { askTrace } from "./api.js";
import { byId, failure, on } from "./dom.js";
import { addRow, announceLastChange, removeRow, send, sendFile } from "./forms.js";
import { load, loadVisible, reveal } from "./fragments.js";
import { localiseTimes, offerUtc } from "./times.js";

const COPIED_MS = 1500;

localiseTimes(document);
loadVisible(document);
announceLastChange();
document.body.classList.add("ready");

const find = document.getElementById("find");
if (find instanceof HTMLInputElement) {
  offerUtc(byId("utc"));
  addEventListener("keydown", (event) => {
    const isTyping = document.activeElement?.matches("input, textarea, select");
    if (event.ctrlKey || event.metaKey ? event.key === "k" : event.key === "/" && !isTyping) {
      event.preventDefault();
      find.focus();
      find.select();
    }
  });
}

on("submit", "form[data-method]", (form, event) => {
  event.preventDefault();
  if (form instanceof HTMLFormElement && event instanceof SubmitEvent) send(form, event.submitter);
});

on("input", "form[data-method]", (form) => form.toggleAttribute("data-edited", true));

on("change", "input[data-upload]", (input) => sendFile(/** @type {HTMLInputElement} */ (input)));

on("click", "[data-add-row]", (button) => addRow(byId(String(button.dataset.addRow))));

on("click", "[data-remove-row]", (button) => removeRow(/** @type {Element} */ (button.closest("[data-rows] > *"))));

on("toggle", "details", loadVisible);

on("change", "form[data-submit-on-change]", (form) => {
  if (form instanceof HTMLFormElement) form.submit();
});

on("click", "a[data-reveal]", (link, event) => {
  event.preventDefault();
  reveal(byId(String(link.getAttribute("href")).slice(1)));
});

on("click", "[data-fragment] a[data-turn]", (link, event) => {
  event.preventDefault();
  const fragment = /** @type {HTMLElement} */ (link.closest("[data-fragment]"));
  load(fragment, String(link.getAttribute("href")));
});

// The run page traces in place. Any other page leads there.
on("click", "main:not(.workspace) [data-trace]", async (button) => {
  try {
    location.assign((await askTrace(JSON.parse(String(button.dataset.trace)))).url);
  } catch (error) {
    button.closest(".scroll, .inbox")?.before(failure(error));
  }
});

on("click", "[data-copy]", async (button) => {
  const text = String(button.dataset.copy);
  const label = (button.dataset.label ??= String(button.textContent));
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), COPIED_MS);
  } catch {
    prompt("Copy this:", text); // A page served over plain HTTP has no clipboard.
  }
});
