/** How the graph looks, in the page's own colours. */

export const FONT = 'system-ui, "Segoe UI", Inter, sans-serif';

/** @param {string} name */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** @returns {import("cytoscape").StylesheetJson} */
export function stylesheet() {
  /** @type {(ink: string, fill: string) => object} */
  const tone = (ink, fill) => ({
    color: colour(ink),
    "border-color": colour(ink),
    "background-color": colour(fill),
  });
  /** @type {Record<string, object>} */
  const rules = {
    node: {
      shape: "round-rectangle",
      "corner-radius": 6,
      width: "data(width)",
      height: "data(height)",
      "overlay-opacity": 0,
    },
    ".card": { ...tone("edge", "card"), "border-width": 1, "z-index": 1 },
    ".card.focus": { "border-color": colour("ink"), "border-width": 3 },
    ".card.foreign": { "background-color": colour("soft") },
    ".card.cause": { "border-color": colour("differ"), "border-width": 2.5 },
    ".card.loss": { ...tone("loss", "loss-soft"), "border-width": 3.5 },
    ".card.suspect": { "border-color": colour("loss"), "border-width": 2 },
    ".card.possible": { "border-style": "dashed" },
    ".card.selected": { "outline-color": colour("action"), "outline-width": 3, "outline-offset": 2 },
    ".line": {
      label: "data(text)",
      color: colour("ink"),
      "background-opacity": 0,
      "font-family": FONT,
      "font-size": 13,
      "line-height": 1.25,
      "text-valign": "center",
      "text-wrap": "wrap",
      "z-index": 2,
    },
    ".title": { "font-size": 15, "font-weight": "bold" },
    ".owner": { color: colour("quiet") },
    ".nobody": { "font-style": "italic" },
    ".doubt": { color: colour("differ"), "font-weight": "bold" },
    ".trouble": { color: colour("loss"), "font-weight": "bold" },
    ".good": { color: colour("good") },
    ".found": { "font-weight": "bold" },
    ".banner": { ...tone("on-strong", "loss"), "background-opacity": 1, "font-weight": "bold" },
    ".chip": { ...tone("ink", "soft"), "background-opacity": 1, "border-width": 0 },
    ".chip.changed, .chip.extra, .chip.duplicated": { ...tone("differ", "differ-soft"), "border-width": 1 },
    ".chip.missing": { ...tone("loss", "card"), "border-width": 1.5, "border-style": "dashed" },
    ".chip.unsure": { ...tone("differ", "card"), "border-width": 1, "border-style": "dashed" },
    ".chip.group": { "font-weight": "bold" },
    ".chip.more": { color: colour("action"), "background-opacity": 0 },
    ".hovered": { "underlay-color": colour("action"), "underlay-opacity": 0.35, "underlay-padding": 3 },
    edge: {
      width: 1.5,
      "curve-style": "bezier",
      "line-color": colour("edge"),
      "target-arrow-color": colour("edge"),
      "target-arrow-shape": "triangle",
      events: "no",
    },
    "edge[weights]": {
      "curve-style": "unbundled-bezier",
      "control-point-weights": "data(weights)",
      "control-point-distances": "data(distances)",
    },
    "edge.trail": { width: 2.5, "line-color": colour("differ"), "target-arrow-color": colour("differ") },
    "edge.path": { width: 3, "line-color": colour("action"), "target-arrow-color": colour("action") },
    "edge.of-lines": { "source-endpoint": "50% 0", "target-endpoint": "-50% 0", "z-compound-depth": "top", "arrow-scale": 0.8 },
    "edge.indirect": { width: 1, "line-style": "dotted", "target-arrow-fill": "hollow" },
    "edge.masked": { "mid-target-arrow-shape": "tee", "mid-target-arrow-color": colour("ink") },
    "edge.unlinked": { "line-style": "dashed" },
    "edge.manual": {
      "mid-target-arrow-shape": "diamond",
      "mid-target-arrow-color": colour("ink"),
      "arrow-scale": 1.3,
      "line-style": "dashed",
      "line-dash-pattern": [10, 3, 2, 3],
    },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
