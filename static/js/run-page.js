/** The run page. The address is its state: every action writes that, and `render` follows it. */

import { askTrace, awaitTrace, fetchJson, withId, withQuery } from "./api.js";
import { Canvas } from "./canvas.js";
import { byId, failure, on, working } from "./dom.js";
import { load, reveal, show } from "./fragments.js";
import { wireControls } from "./graph-controls.js";
import { readState, writeState } from "./url-state.js";
import { keyText, narrowed, wholeRun } from "./visible-graph.js";

/** @import { Rows, Trace, TraceQuestion } from "./types.js" */
/** @import { State } from "./url-state.js" */
/** @import { Action } from "./visible-graph.js" */

const EXPIRED = 410;
const ROWS_DRAWN = 10;
const SERVED_STAGES_DRAWN = 12;

const page = byId("run").dataset;
const baseline = page.baseline ?? "";
/** @type {string[]} */
const served = JSON.parse(String(page.served));
const panel = byId("panel");
const hint = byId("graph-hint");
const canvas = new Canvas(byId("canvas"), act);

/** @type {Map<string, Promise<any>>} A run and its rows never change, so each is fetched once. */
const fetched = new Map();
let turn = 0;
let panelUrl = "";

/** Starts a turn, and returns the test of whether a later one has overtaken it. */
function takeTurn() {
  const mine = ++turn;
  return () => mine === turn;
}

/** @param {string} url */
function fetchOnce(url) {
  const answer = fetched.get(url) ?? fetchJson(url);
  fetched.set(url, answer);
  answer.catch(() => fetched.delete(url));
  return answer;
}

/**
 * Those whose rows have expired are left out.
 * @param {string[]} names
 * @param {(name: string) => string} urlOf
 * @returns {Promise<Map<string, Rows>>}
 */
async function rowsFor(names, urlOf) {
  const unlessExpired = (/** @type {Error} */ error) => (error.cause === EXPIRED ? null : Promise.reject(error));
  const rows = await Promise.all(names.map((name) => fetchOnce(urlOf(name)).catch(unlessExpired)));
  return new Map(names.flatMap((name, index) => (rows[index] ? [[name, rows[index]]] : [])));
}

/** @param {string | Node} content A URL to load, or what to show meanwhile. */
async function fillPanel(content) {
  if (content === panelUrl) return;
  panelUrl = typeof content === "string" ? content : "";
  if (typeof content === "string") await load(panel, content);
  else show(panel, content);
  panel.scrollTop = 0;
}

async function render() {
  const current = takeTurn();
  const state = readState();
  byId("whole-run").hidden = !state.trace;
  try {
    await (state.trace ? renderTrace(state, current) : renderRun(state, current));
  } catch (error) {
    if (current()) hint.replaceChildren(failure(error, render));
    if (current() && !panelUrl) fillPanel(failure(error));
  }
}

/**
 * @param {State} state
 * @param {() => boolean} current
 */
async function renderRun(state, current) {
  const stage = state.stage || served[0];
  const query = { stage, baseline, q: state.q, page: state.page };
  const filled = fillPanel(withQuery(String(page.stagePanelUrl), query));
  const [run, values] = await Promise.all([
    fetchOnce(String(page.runUrl)),
    rowsFor(served.slice(0, SERVED_STAGES_DRAWN), (name) => {
      const q = name === stage ? state.q : "";
      return withQuery(String(page.rowsUrl), { stage: name, baseline, q, limit: ROWS_DRAWN });
    }),
  ]);
  if (!current()) return;
  await canvas.draw(wholeRun(run, values, stage));
  if (!current()) return;
  hint.textContent = baseline
    ? "Click a served value to trace it. The furthest from the baseline come first."
    : "There is no healthy twin. Click a served value to trace it.";
  if (!values.size) hint.textContent = "Rows have expired, so there are no values to trace.";
  await filled;
}

/**
 * @param {State} state
 * @param {() => boolean} current
 */
async function renderTrace(state, current) {
  const trace = await awaitTrace(state.trace, ({ progress }) => {
    const stalled = "No worker has taken this up. Is “backtrail worker” running?";
    const step = progress.stalled ? stalled : `${progress.step || "Tracing"}…`;
    if (current()) fillPanel(working(step, progress.fraction));
    return current();
  });
  if (!trace || !current()) return;
  if (!belongsHere(trace)) return location.replace(trace.url);
  const filled = fillPanel(withId(page.tracePanelUrl, trace.id));
  const groups = trace.stages.flatMap((stage) => stage.groups.map((group) => group.id));
  const target = trace.stages[trace.stages.length - 1].groups[0]?.id;
  const opened = await rowsFor(
    groups.filter((id) => id === target || state.open.includes(id)),
    (id) => withQuery(withId(page.groupRowsUrl, id), { limit: ROWS_DRAWN }),
  );
  if (!current()) return;
  await canvas.draw(narrowed(trace, opened));
  if (!current()) return;
  const what = trace.ancestors ? "All ancestors" : "The narrowed ancestors";
  hint.textContent = `${what} of ${keyText(trace.key)}. Open a group, and click a row to trace it in turn.`;
  if (!groups.length) hint.textContent = "There are no rows to show.";
  await filled;
}

/** @param {Trace} trace */
function belongsHere(trace) {
  return trace.run_id === page.runId && (trace.baseline ?? baseline) === baseline;
}

/** @param {TraceQuestion} question */
async function trace(question) {
  const current = takeTurn();
  fillPanel(working(`Tracing ${keyText(question.key)}…`));
  panel.focus();
  try {
    const asked = await askTrace(question);
    if (!current()) return;
    if (belongsHere(asked)) await go({ trace: asked.id, open: [] });
    else location.assign(asked.url);
  } catch (error) {
    if (current()) fillPanel(failure(error, () => trace(question)));
  }
}

/** @param {Partial<State>} changes */
function go(changes) {
  writeState(changes, "trace" in changes);
  return render();
}

/** @param {Action} action */
async function act(action) {
  if ("trace" in action) {
    await trace(action.trace);
  } else if ("visit" in action) {
    location.assign(action.visit);
  } else if ("stage" in action) {
    await go(action.search ? { stage: action.stage } : { stage: action.stage, q: "", page: "" });
    if (action.search) panel.querySelector("input")?.focus();
  } else if ("toggle" in action) {
    const { open } = readState();
    const others = open.filter((id) => id !== action.toggle);
    await go({ open: others.length < open.length ? others : [...open, action.toggle] });
  } else {
    const group = panel.querySelector(`[data-group="${CSS.escape(action.reveal)}"]`);
    if (group) reveal(group);
  }
}

on("click", "[data-trace]", (button) => trace(JSON.parse(String(button.dataset.trace))));
on("click", "[data-stage]", async (button) => {
  await act({ stage: String(button.dataset.stage) });
  panel.focus();
});
on("click", "a[data-turn]:not([data-fragment] a)", (link, event) => {
  event.preventDefault();
  go({ page: new URL(String(link.getAttribute("href")), location.href).searchParams.get("page") ?? "" });
});
on("submit", "[data-search]", async (form, event) => {
  event.preventDefault();
  await go({ q: form.querySelector("input")?.value ?? "", page: "" });
  panel.querySelector("input")?.focus();
});
byId("whole-run").onclick = () => go({ trace: "", open: [] });
wireControls(canvas);
addEventListener("popstate", render);
render();
