/**
 * What the API answers, as far as the pages read it.
 *
 * @typedef {object} TraceQuestion
 * @property {string} pipeline
 * @property {string} run
 * @property {string} stage
 * @property {string[]} key
 *
 * @typedef {object} Row
 * @property {string[]} key
 * @property {string} status
 * @property {number | null} value
 * @property {number | null} baseline_value
 * @property {string} change
 * @property {TraceQuestion | null} trace Null where the key is hidden.
 *
 * @typedef {{ count: number, results: Row[] }} Rows
 *
 * @typedef {object} Version
 * @property {string} stage
 * @property {string} namespace
 * @property {string} dataset
 * @property {string} version
 * @property {string | null} owner
 * @property {number} rows
 * @property {number | null} links
 *
 * @typedef {Version & { pipeline: string, run_id: string, run_url: string }} Input
 * @typedef {Version & { type: string, inputs: Input[], inputs_without_rows: string[] }} Stage
 * @typedef {{ id: string, stages: Stage[] }} Run
 *
 * @typedef {{ id: string, status: string, count: number }} Group
 *
 * @typedef {object} TracedStage
 * @property {string} stage
 * @property {string} pipeline
 * @property {string | null} owner
 * @property {string} extent
 * @property {number} differ
 * @property {string[]} inputs
 * @property {Group[]} groups
 *
 * @typedef {object} Trace
 * @property {string} id
 * @property {string} url
 * @property {string} run_id
 * @property {string} pipeline
 * @property {string | null} baseline
 * @property {string[]} key
 * @property {string} status
 * @property {{ step: string, fraction: number, stalled: boolean }} progress
 * @property {{ message: string } | null} error
 * @property {string | null} loss_stage
 * @property {Record<string, number> | null} ancestors
 * @property {{ stage: string, kind: string, count: number, segment: Record<string, string | null> | null }[]} findings
 * @property {{ stage: string, input: string | null }[]} gaps
 * @property {TracedStage[]} stages
 */

export {};
