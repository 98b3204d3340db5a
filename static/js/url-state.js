/** The address holds all that a graph page shows, so any view can be shared or gone back to. */

/**
 * @typedef {object} State
 * @property {string} trace The trace shown; empty for the whole run.
 * @property {string[]} open The groups of the trace that are opened into rows.
 * @property {string} stage The stage in the panel, where there is no trace.
 * @property {string} q What its keys are searched for.
 * @property {string} page
 */

/** @returns {State} */
export function readState() {
  const query = new URLSearchParams(location.search);
  const text = (/** @type {string} */ name) => query.get(name) ?? "";
  return {
    trace: text("trace"),
    open: query.getAll("open"),
    stage: text("stage"),
    q: text("q"),
    page: text("page"),
  };
}

/**
 * @param {Record<string, string | string[]>} changes
 * @param {boolean} [isStep] Whether Back should undo it.
 */
export function writeState(changes, isStep) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    url.searchParams.delete(name);
    for (const each of [value].flat().filter(Boolean)) url.searchParams.append(name, each);
  }
  if (isStep) history.pushState(null, "", url);
  else history.replaceState(null, "", url);
}
