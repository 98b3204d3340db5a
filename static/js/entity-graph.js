/** Turns a chain of entities into cards and edges. It touches neither page nor canvas. */

import { fact, number } from "./cards.js";

/**
 * @import { Card, Graph, Line } from "./cards.js"
 * @import { Action } from "./lineage-graph.js"
 *
 * @typedef {{ folded: number, opens: boolean }} Fold Not all of a hub's neighbours can be opened.
 *
 * @typedef {object} Entity
 * @property {string} id
 * @property {string} key
 * @property {string} kind Its type, or an event's name.
 * @property {string} about An event's aggregate and version.
 * @property {boolean} is_event
 * @property {boolean} is_start
 * @property {boolean} is_orphan
 * @property {boolean} differs
 * @property {{ name: string, state: "behind" | "unknown" | "current" }[]} projections
 * @property {Fold} [upstream]
 * @property {Fold} [downstream]
 *
 * @typedef {{ nodes: Entity[], edges: { ends: string[], on_path: boolean, differs: boolean }[] }} Chain
 */

const PROJECTIONS_DRAWN = 3;
const STATES = {
  behind: { mark: "✗", words: "is behind", look: "trouble" },
  unknown: { mark: "?", words: "unknown", look: "doubt" },
  current: { mark: "✓", words: "", look: "good" },
};

/**
 * @param {Chain} chain
 * @param {string} selected
 * @returns {Graph<Action>}
 */
export function entityGraph({ nodes, edges }, selected) {
  return {
    cards: nodes.map((node) => card(node, selected)),
    edges: edges.map(({ ends: [from, to], on_path, differs }) => ({
      from,
      to,
      look: differs ? "trail" : on_path ? "path" : "",
    })),
    focus: nodes.some((node) => node.id === selected) ? selected : nodes[0].id,
  };
}

/**
 * @param {Entity} node
 * @param {string} selected
 * @returns {Card<Action>}
 */
function card(node, selected) {
  /** @type {(fold: Fold | undefined, side: "up" | "down") => Line<Action>} */
  const folded = (fold, side) => {
    if (!fold?.folded) return fact("");
    const text = side === "up" ? `◂ ${number(fold.folded)} more` : `${number(fold.folded)} more ▸`;
    return fold.opens ? { text, look: "chip group", action: { open: node.id, side } } : fact(text, "owner");
  };
  const lines = [
    fact(node.kind, "owner"),
    { text: node.key, look: "title" },
    fact(node.about, "owner"),
    ...node.projections.slice(0, PROJECTIONS_DRAWN).map(({ name, state }) => {
      const { mark, words, look } = STATES[state];
      return fact(`${mark} ${name} ${words}`.trim(), look);
    }),
    fact(node.differs ? "input hash differs" : "", "doubt"),
    fact(node.is_orphan ? "no recorded source" : "", "doubt"),
    folded(node.upstream, "up"),
    folded(node.downstream, "down"),
  ];
  return {
    id: node.id,
    look: [node.is_start && "focus", node.is_event && "foreign", node.id === selected && "selected"].filter(Boolean).join(" "),
    lines: lines.filter((line) => line.text),
    action: { select: node.id },
  };
}
