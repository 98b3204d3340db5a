/** Turns the explorer's datasets into cards and edges. It touches neither page nor canvas. */

import { counted, fact, number, ownerLine } from "./cards.js";

/**
 * @typedef {{ select: string } | { visit: string } | { open: string, side: "up" | "down" }} Action
 *
 * @typedef {object} Dataset
 * @property {string} id
 * @property {string} name
 * @property {string} namespace
 * @property {string} type
 * @property {string} criticality
 * @property {string | null} owner
 * @property {string} trouble
 * @property {{ upstream?: number, downstream?: number }} folded
 * @property {"certain" | "possible" | ""} suspect
 * @property {string[]} [suspect_columns]
 * @property {boolean} [bad]
 * @property {boolean} [replaced]
 * @property {string | null} [pause]
 * @property {number} [versions]
 * @property {boolean} [orphan]
 * @property {{ name: string, url: string, known: boolean }[]} [columns] One with no name: any.
 * @property {number} [more_columns]
 *
 * @typedef {object} Edge
 * @property {string} source
 * @property {string} target
 * @property {boolean} certain
 * @property {boolean} [suspect]
 * @property {boolean} [manual]
 * @property {{ source: number, target: number, look: string }[]} [columns]
 *
 * @typedef {object} View
 * @property {Dataset[]} nodes The focus first.
 * @property {Edge[]} edges
 * @property {string[]} path Between the focus and the selection, in the direction of the data.
 * @property {boolean} full
 * @property {string} panel
 */

/**
 * @param {View} view
 * @param {string} selected
 * @returns {import("./cards.js").Graph<Action>}
 */
export function lineageGraph({ nodes, edges, path }, selected) {
  const steps = new Set(path.slice(1).map((to, index) => path[index] + to));
  const cards = nodes.map((node, index) => card(node, index ? "" : "focus", selected));
  const firstColumn = new Map(cards.map(({ id, lines }) => [id, lines.findIndex(({ look }) => look.includes("column"))]));
  return {
    cards,
    edges: edges.map(({ source, target, certain, suspect, manual, columns }) => {
      const onPath = steps.has(source + target) ? "path" : "";
      const lines = columns?.map((pair) => ({
        from: Number(firstColumn.get(source)) + pair.source,
        to: Number(firstColumn.get(target)) + pair.target,
        look: `${pair.look} ${onPath}`,
      }));
      const looks = [!certain && "unlinked", suspect && "trail", manual && "manual", onPath];
      return { from: source, to: target, look: looks.filter(Boolean).join(" "), lines };
    }),
    focus: nodes.some((node) => node.id === selected) ? selected : (nodes[0]?.id ?? ""),
  };
}

/**
 * Its last part, and where that lies. A file keeps its extension.
 * @param {Dataset} node
 */
function splitName({ name, namespace }) {
  const isFile = /\/|\.(csv|json|jsonl|parquet|txt|xlsx|xml|gz|zip)$/i.test(name);
  const cut = name.replace(/\/+$/, "").lastIndexOf(isFile ? "/" : ".");
  return [name.slice(cut + 1) || name, (isFile ? "" : name.slice(0, Math.max(cut, 0))) || namespace];
}

/** @param {Dataset} node */
function standing({ bad, replaced, suspect }) {
  if (replaced) return fact("✓ replaced", "good");
  if (bad) return { text: "BAD", look: "banner" };
  return fact({ certain: "suspect", possible: "possibly suspect", "": "" }[suspect], "trouble");
}

/** @param {Dataset} node */
function frame({ bad, replaced, suspect, orphan }) {
  if (bad && !replaced) return "loss";
  if (suspect && bad !== undefined) return `suspect ${suspect}`;
  return orphan ? "cause" : "";
}

/**
 * @param {Dataset} node
 * @param {string} look
 * @param {string} selected
 * @returns {import("./cards.js").Card<Action>}
 */
function card(node, look, selected) {
  const [title, place] = splitName(node);
  const urgent = ["high", "critical"].includes(node.criticality) ? node.criticality : "";
  const kind = node.type === "transformation" ? "" : node.type.replace("_", " ");
  const reached = node.versions && node.versions > 1 ? counted(node.versions, "version") : "";
  /** @type {(count: number | undefined, side: "up" | "down") => import("./cards.js").Line<Action>[]} */
  const folded = (count, side) => {
    const text = side === "up" ? `◂ ${number(count ?? 0)} more` : `${number(count ?? 0)} more ▸`;
    return count ? [{ text, look: "chip group", action: { open: node.id, side } }] : [];
  };
  const lines = [
    { text: title, look: "title" },
    standing(node),
    fact(node.suspect_columns?.length ? `only ${node.suspect_columns.join(", ")}` : ""),
    fact(node.pause ?? "", node.pause === "paused" ? "found" : "doubt"),
    fact(place, "owner"),
    ownerLine(node.owner),
    fact([urgent, kind].filter(Boolean).join(" · "), urgent && "found"),
    fact(reached),
    fact(node.trouble, "trouble"),
    fact(node.orphan ? "orphan root" : "", "doubt"),
    ...(node.columns ?? []).map(({ name, url, known }) => ({
      text: name || "any column?",
      look: `chip column ${known ? "" : "unsure"}`,
      action: { visit: url },
    })),
    fact(node.more_columns ? `and ${counted(node.more_columns, "more column")}` : ""),
    ...folded(node.folded.upstream, "up"),
    ...folded(node.folded.downstream, "down"),
  ];
  return {
    id: node.id,
    look: `${frame(node) || look} ${node.id === selected ? "selected" : ""}`,
    lines: lines.filter((line) => line.text),
    action: { select: node.id },
  };
}
