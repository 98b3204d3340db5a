/** Draws cards and edges. The only module that touches Cytoscape. */

import cytoscape from "../vendor/cytoscape.js";
import dagre from "../vendor/cytoscape-dagre.js";
import { FONT, stylesheet } from "./canvas-style.js";

/** @import { Card, Graph, LineEdge } from "./cards.js" */

cytoscape.use(dagre);

const PADDING = 8;
const MARGIN = 16;
const TEXT_WIDTH = { least: 96, most: 190 };
const ZOOM = { readable: 0.62, largest: 1.25, step: 1.25 };
// With dagre's control points, an edge that skips a stage does not seem to pass through it.
const LAYOUT = { name: "dagre", rankDir: "LR", nodeSep: 20, fit: false, useDagreEdgeControlPoints: true };
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** @template Action What a click asks for. */
export class Canvas {
  #cy;
  #focus = "";

  /**
   * @param {HTMLElement} container
   * @param {(action: Action) => void} act
   */
  constructor(container, act) {
    const cy = (this.#cy = cytoscape({
      container,
      style: stylesheet(),
      autoungrabify: true,
      autounselectify: true,
      boxSelectionEnabled: false,
      minZoom: 0.05,
      maxZoom: 3,
    }));
    cy.on("tap", "node[action]", ({ target }) => act(target.data("action")));
    cy.on("mouseover mouseout", "node[action]", ({ target, type }) => {
      target.toggleClass("hovered", type === "mouseover" && target.hasClass("chip"));
      container.classList.toggle("pointing", type === "mouseover");
      container.title = type === "mouseover" ? (target.data("whole") ?? "") : "";
    });
    cy.on("resize", () => this.#frame());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => cy.style(stylesheet()));
  }

  /** @param {Graph<Action>} graph */
  draw(graph) {
    const cy = this.#cy;
    const before = this.#outline();
    const ids = new Map(graph.cards.map((card, index) => [card.id, `card${index}`]));
    const boxes = graph.cards.map(measure);
    cy.elements().remove();
    cy.add([
      ...graph.cards.map(({ id, look, action }, index) => ({
        data: { id: ids.get(id), name: id, action, width: boxes[index].width, height: boxes[index].height },
        classes: `card ${look}`,
      })),
      ...graph.edges.map(({ from, to, look, lines }) => ({
        data: { source: ids.get(from), target: ids.get(to), lines },
        classes: look,
      })),
    ]);
    const branches = cy.nodes().maxDegree(false) > 2 || cy.edges("[?lines]").nonempty();
    const layout = { ...LAYOUT, rankSep: branches ? 56 : 30 };
    cy.layout(/** @type {cytoscape.LayoutOptions} */ (layout)).run();
    cy.edges().forEach((edge) => {
      edge.data({ weights: edge.scratch("controlPointWeights"), distances: edge.scratch("controlPointDistances") });
    });
    cy.add(graph.cards.flatMap((card, i) => lineNodes(card, boxes[i], cy.$id(`card${i}`))));
    cy.add(cy.edges("[?lines]").remove().map((edge) => lineEdges(edge.data())).flat());
    this.#focus = ids.get(graph.focus) ?? "";
    if (this.#outline() !== before) this.#frame();
  }

  fit() {
    this.#cy.fit(undefined, MARGIN);
    if (this.#cy.zoom() > ZOOM.largest) this.#cy.zoom(ZOOM.largest).center();
  }

  /** @param {1 | -1} direction */
  zoom(direction) {
    const cy = this.#cy;
    const renderedPosition = { x: cy.width() / 2, y: cy.height() / 2 };
    cy.zoom({ level: cy.zoom() * ZOOM.step ** direction, renderedPosition });
  }

  /** Shows everything if it can still be read; else, around the card that matters. */
  #frame() {
    const cy = this.#cy;
    this.fit();
    if (cy.zoom() >= ZOOM.readable) return;
    cy.zoom(ZOOM.readable).center(cy.$id(this.#focus));
    const box = cy.elements().renderedBoundingBox();
    /** @type {(start: number, end: number, size: number) => number} */
    const slack = (start, end, size) =>
      end - start < size
        ? (size - start - end) / 2
        : Math.min(MARGIN - start, 0) + Math.max(size - MARGIN - end, 0);
    cy.panBy({ x: slack(box.x1, box.x2, cy.width()), y: slack(box.y1, box.y2, cy.height()) });
  }

  /** While this stays the same, a redraw leaves the view where the reader put it. */
  #outline() {
    return JSON.stringify(this.#cy.nodes(".card").map((card) => [card.data("name"), card.height()]));
  }
}

/** @param {Card<unknown>} card */
function measure(card) {
  let y = PADDING;
  let widest = TEXT_WIDTH.least;
  const lines = card.lines.map((line) => {
    const boxed = /chip|banner/.test(line.look);
    const bold = /title|banner|group|found|doubt|trouble/.test(line.look) ? "bold" : "";
    ruler.font = `${bold} ${line.look === "title" ? 15 : 13}px ${FONT}`;
    const parts = line.text.split("\n").slice(0, 3).map(shortened);
    widest = Math.max(widest, ...parts.map((part) => ruler.measureText(part).width + (boxed ? 10 : 0)));
    const height = parts.length * 17 + (boxed ? 8 : line.look === "title" ? 6 : 1);
    const top = y + (line.look.includes("chip") ? 5 : 0);
    y = top + height;
    return { line, text: parts.join("\n"), top, height };
  });
  return { width: widest + 2 * PADDING, height: y + PADDING, lines };
}

/**
 * Cuts from the middle, since long names tend to differ at their ends.
 * @param {string} text
 */
function shortened(text) {
  const letters = [...text];
  let shown = text;
  for (let kept = Math.min(letters.length >> 1, 24); ruler.measureText(shown).width > TEXT_WIDTH.most; kept--) {
    shown = `${letters.slice(0, kept).join("")}…${letters.slice(letters.length - kept).join("")}`;
  }
  return shown;
}

/**
 * @param {Card<unknown>} card
 * @param {ReturnType<typeof measure>} box
 * @param {cytoscape.NodeSingular} node
 */
function lineNodes(card, box, node) {
  const [centre, width] = [node.position(), box.width - 2 * PADDING];
  return box.lines.map(({ line, text, top, height }, place) => ({
    data: { id: `${node.id()}-${place}`, card: card.id, text, whole: line.text, width, height, action: line.action ?? card.action },
    classes: `line ${line.look}`,
    position: { x: centre.x, y: centre.y - box.height / 2 + top + height / 2 },
  }));
}

/**
 * They take the route of the edge between their cards.
 * @param {{ source: string, target: string, lines: LineEdge[], weights?: number[], distances?: number[] }} edge
 */
function lineEdges({ source, target, lines, weights, distances }) {
  return lines.map(({ from, to, look }) => ({
    data: { source: `${source}-${from}`, target: `${target}-${to}`, ...(weights && { weights, distances }) },
    classes: `of-lines ${look}`,
  }));
}
