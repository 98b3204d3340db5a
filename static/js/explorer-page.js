/** The explorer, a blast radius or a chain of entities. The server answers the address with a graph and a panel. */

import { fetchJson } from "./api.js";
import { Canvas } from "./canvas.js";
import { byId, failure, isInUse, on } from "./dom.js";
import { entityGraph } from "./entity-graph.js";
import { wireControls } from "./graph-controls.js";
import { lineageGraph } from "./lineage-graph.js";
import { localiseTimes } from "./times.js";
import { writeState } from "./url-state.js";

/**
 * @import { Chain } from "./entity-graph.js"
 * @import { Action, View } from "./lineage-graph.js"
 */

const { viewUrl, draws = "dataset" } = byId("explorer").dataset;
const HINT = `Data flows left to right. Click any ${draws} to see its path.`;
const FULL = `No more can be drawn here. Use the list, or centre on another ${draws}.`;

const graphOf = draws === "entity" ? entityGraph : lineageGraph;
const panel = byId("panel");
const hint = byId("graph-hint");
const canvas = new Canvas(byId("canvas"), act);
const query = () => new URLSearchParams(location.search);
let turn = 0;

/** @param {boolean} [unasked] The panel is then left alone while someone is typing in it. */
async function render(unasked) {
  const mine = ++turn;
  hint.textContent = "Loading…";
  try {
    /** @type {View & Chain} */
    const view = await fetchJson(new URL(String(viewUrl), location.href).pathname + location.search);
    if (mine !== turn) return;
    const drawn = canvas.draw(graphOf(view, query().get("selected") ?? ""));
    if (!(unasked && isInUse(panel))) panel.innerHTML = view.panel;
    localiseTimes(panel);
    await drawn;
    if (mine === turn) hint.textContent = view.full ? FULL : HINT;
  } catch (error) {
    if (mine === turn) hint.replaceChildren(failure(error, () => render()));
  }
}

/**
 * @param {Record<string, string | string[]>} changes
 * @param {string} [focus] What in the new panel takes the keyboard.
 */
async function go(changes, focus) {
  writeState(changes);
  await render();
  const element = focus && panel.querySelector(focus);
  if (element instanceof HTMLElement) element.focus();
}

/** @param {Action} action */
function act(action) {
  if ("select" in action) go({ selected: action.select }, "#chosen");
  else if ("visit" in action) location.assign(action.visit);
  else go({ [action.side]: [...query().getAll(action.side), action.open] });
}

on("click", "[data-select]", (button) => act({ select: String(button.dataset.select) }));
on("click", "[data-whole]", () => go({ whole: "true", page: "" }, "[data-side][aria-current]"));
on("click", "[data-side]", (button) => {
  go({ side: String(button.dataset.side), page: "" }, "[data-side][aria-current]");
});
on("click", "a[data-turn]", (link, event) => {
  event.preventDefault();
  const { searchParams } = new URL(String(link.getAttribute("href")), location.href);
  go({ page: searchParams.get("page") ?? "" }, "[data-side][aria-current]");
});
on("submit", "[data-search]", (form, event) => {
  event.preventDefault();
  go({ q: form.querySelector("input")?.value ?? "", page: "" }, "[data-search] input");
});
document.addEventListener("backtrail:changed", () => render(true));
wireControls(canvas);
render();
