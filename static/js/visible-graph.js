/** Decides what a run's graph shows, as plain cards and edges. It touches neither page nor canvas. */

import { counted, fact, number, ownerLine } from "./cards.js";

/** @import { Group, Input, Row, Rows, Run, Stage, Trace, TracedStage, TraceQuestion } from "./types.js" */

/**
 * What a click asks for.
 * @typedef {{ trace: TraceQuestion } | { stage: string, search?: boolean }
 *   | { toggle: string } | { reveal: string } | { visit: string }} Action
 *
 * @typedef {import("./cards.js").Line<Action>} Line
 * @typedef {import("./cards.js").Card<Action>} Card
 * @typedef {import("./cards.js").Graph<Action>} Graph
 */

/** @param {string[]} key */
export const keyText = (key) => key.map((part) => part || "(empty)").join(" / ");

/**
 * The whole run: its stages, and the served values that are furthest off.
 * @param {Run} run
 * @param {Map<string, Rows>} served By stage.
 * @param {string} selected
 * @returns {Graph}
 */
export function wholeRun(run, served, selected) {
  const idOf = (/** @type {Input} */ input) =>
    input.run_id === run.id ? `own:${input.stage}` : JSON.stringify([input.namespace, input.dataset]);
  const foreign = run.stages.flatMap((stage) => stage.inputs).filter((i) => i.run_id !== run.id);
  const cards = [
    ...[...Map.groupBy(foreign, idOf)].map(([id, versions]) => foreignCard(id, versions)),
    ...run.stages.map((stage) => stageCard(stage, served.get(stage.stage), selected)),
  ];
  const edges = run.stages.flatMap((stage) =>
    [...Map.groupBy(stage.inputs, idOf)].map(([from, versions]) => ({
      from,
      to: `own:${stage.stage}`,
      look: versions.some((input) => input.links) ? "" : "unlinked",
    })),
  );
  return { cards, edges, focus: `own:${[...served.keys()][0]}` };
}

/**
 * @param {Stage} stage
 * @param {Rows | undefined} values
 * @param {string} selected
 * @returns {Card}
 */
function stageCard(stage, values, selected) {
  const unseen = stage.inputs_without_rows.length;
  const origin = stage.type === "source" ? "a source" : "orphan root";
  const lines = [
    { text: stage.stage, look: "title" },
    fact(counted(stage.rows, "row")),
    fact(stage.inputs.length ? counted(stage.links ?? 0, "link") : unseen ? "" : origin),
    fact(unseen ? `${counted(unseen, "input")} without rows` : "", "doubt"),
    ownerLine(stage.owner),
    ...(values ? rowLines(values, { stage: stage.stage, search: true }) : []),
  ];
  const look = stage.stage === selected ? "selected" : "";
  return { id: `own:${stage.stage}`, look, lines: lines.filter((line) => line.text), action: { stage: stage.stage } };
}

/**
 * @param {string} id
 * @param {Input[]} inputs
 * @returns {Card}
 */
function foreignCard(id, inputs) {
  const newest = inputs[inputs.length - 1];
  const versions = new Set(inputs.map((input) => input.version)).size;
  const lines = [
    { text: newest.dataset, look: "title" },
    fact(`from ${newest.pipeline}`),
    fact(versions > 1 ? counted(versions, "version") : counted(newest.rows, "row")),
    ownerLine(newest.owner),
  ];
  return { id, look: "foreign", lines, action: { visit: newest.run_url } };
}

/**
 * @param {Rows} rows
 * @param {Action} rest What a click on the folded remainder does.
 * @returns {Line[]}
 */
function rowLines(rows, rest) {
  const folded = rows.count - rows.results.length;
  const more = { text: `${number(folded)} more…`, look: "chip more", action: rest };
  return [...rows.results.map(rowLine), ...(folded ? [more] : [])];
}

/**
 * @param {Row} row
 * @returns {Line}
 */
function rowLine(row) {
  const value = row.value ?? row.baseline_value;
  const change = row.change || (row.status === "same" ? "" : row.status);
  const detail = [value === null ? "" : number(value), change].filter(Boolean).join("  ");
  const text = detail ? `${keyText(row.key)}\n${detail}` : keyText(row.key);
  return { text, look: `chip row ${row.status}`, action: row.trace ? { trace: row.trace } : undefined };
}

/**
 * A trace: only the stages that it reached, each with its rows in groups.
 * @param {Trace} trace
 * @param {Map<string, Rows>} opened By group.
 * @returns {Graph}
 */
export function narrowed(trace, opened) {
  const cards = trace.stages.map((stage) => tracedCard(trace, stage, opened));
  const differing = new Set(trace.stages.filter((s) => s.differ).map((s) => s.stage));
  for (const { stage, inputs } of trace.ancestors ? trace.stages : []) {
    const isCause = trace.findings.some((finding) => finding.stage === stage);
    if (isCause || inputs.some((input) => differing.has(input))) differing.add(stage);
  }
  const edges = trace.stages.flatMap((stage) =>
    stage.inputs.map((from) => {
      const gap = trace.gaps.some((each) => each.stage === stage.stage && each.input === from);
      const look = `${differing.has(from) ? "trail" : ""} ${gap ? "unlinked" : ""}`;
      return { from, to: stage.stage, look };
    }),
  );
  const focus = trace.loss_stage ?? trace.findings[0]?.stage ?? cards[cards.length - 1].id;
  return { cards, edges, focus };
}

/**
 * @param {Trace} trace
 * @param {TracedStage} stage
 * @param {Map<string, Rows>} opened
 * @returns {Card}
 */
function tracedCard(trace, stage, opened) {
  const isLoss = stage.stage === trace.loss_stage;
  const findings = trace.findings.filter((finding) => finding.stage === stage.stage);
  const hasGap = trace.gaps.some((gap) => gap.stage === stage.stage);
  const differ = `${number(stage.differ)} differ${stage.differ === 1 ? "s" : ""}`;
  const lines = [
    ...(isLoss ? [{ text: "LOSS STAGE", look: "banner" }] : []),
    { text: stage.stage, look: "title" },
    ...(stage.pipeline === trace.pipeline ? [] : [fact(`from ${stage.pipeline}`)]),
    fact(stage.extent.replace(" and ", "\nand ")),
    ...(trace.ancestors || !stage.groups.length ? [] : [fact(differ)]),
    ownerLine(stage.owner),
    ...findings.flatMap(({ kind, count, segment }) => [
      fact(`${number(count)} ${kind.replace("_", " ")}`, "found"),
      ...Object.entries(trace.ancestors ? (segment ?? {}) : {}).map(([c, v]) => fact(`${c}: ${v ?? "empty"}`, "found")),
    ]),
    ...(hasGap ? [fact("incomplete", "found")] : []),
    ...stage.groups.flatMap((group) => groupLines(trace, stage, group, opened.get(group.id))),
  ];
  const look = isLoss ? "loss" : findings.length || hasGap ? "cause" : "";
  return { id: stage.stage, look, lines, action: stage.groups[0] && { reveal: stage.groups[0].id } };
}

/**
 * @param {Trace} trace
 * @param {TracedStage} stage
 * @param {Group} group
 * @param {Rows | undefined} rows
 * @returns {Line[]}
 */
function groupLines(trace, stage, group, rows) {
  if (rows && stage === trace.stages.at(-1)) return rows.results.map(rowLine);
  const text = trace.ancestors ? counted(group.count, "row") : `${number(group.count)} ${group.status}`;
  const look = `chip group ${group.status}`;
  const head = { text: `${rows ? "▾" : "▸"} ${text}`, look, action: { toggle: group.id } };
  return [head, ...(rows ? rowLines(rows, { reveal: group.id }) : [])];
}
