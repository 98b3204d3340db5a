/** Draws cards and edges. With `layout.js`, the only module that touches Cytoscape. */

import cytoscape from "../vendor/cytoscape.js";
import { FONT, stylesheet } from "./canvas-style.js";
import { layOut } from "./layout.js";

/**
 * @import { Card, Graph } from "./cards.js"
 * @import { Layout, Plan } from "./layout.js"
 */

const PADDING = 8;
const MARGIN = 16;
const TEXT_WIDTH = { least: 96, most: 190 };
const ZOOM = { readable: 0.62, largest: 1.25, step: 1.25 };
// Beyond these, the page would freeze: a worker does the layout, and a frame adds only some elements.
const PARTS_LAID_OUT_HERE = 40;
const ELEMENTS_PER_FRAME = 150;
const PICTURE_SIDE = 8000; // Browsers refuse a canvas of about twice this.
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** @template Action What a click asks for. */
export class Canvas {
  #cy;
  #focus = "";
  #turn = 0;
  /** While this stays the same, a redraw leaves the view where the reader put it. */
  #outline = "";
  /** @type {Worker | undefined} */
  #worker;
  /** @type {{ plan: string, layout: Promise<Layout> } | undefined} */
  #last;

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

  /**
   * Resolves once it is drawn, or a later graph has taken its place.
   * @param {Graph<Action>} graph
   */
  async draw(graph) {
    const [cy, turn] = [this.#cy, ++this.#turn];
    const places = new Map(graph.cards.map((card, place) => [card.id, place]));
    const boxes = graph.cards.map(measure);
    const arrows = graph.edges.map(({ from, to }) => /** @type {[number, number]} */ ([places.get(from), places.get(to)]));
    const ends = Map.groupBy(arrows.flat(), (place) => place);
    const branches = [...ends.values()].some(({ length }) => length > 2) || graph.edges.some(({ lines }) => lines);
    const sizes = boxes.map(({ width, height }) => ({ width, height }));
    const { centres, routes } = await this.#layOut({ boxes: sizes, arrows, gap: branches ? 56 : 30 });
    if (turn !== this.#turn) return;

    const cards = graph.cards.map((card, place) => cardNode(card, place, boxes[place], centres[place]));
    const details = [
      ...graph.cards.flatMap((card, place) => lineNodes(card, place, boxes[place], centres[place])),
      ...graph.edges.flatMap((edge, place) => edgesOf(edge, arrows[place], routes[place])),
    ];
    const outline = JSON.stringify(graph.cards.map(({ id }, place) => [id, boxes[place].height]));
    this.#focus = `card${places.get(graph.focus)}`;
    cy.elements().remove();
    cy.add([...cards, ...details.splice(0, ELEMENTS_PER_FRAME)]);
    if (outline !== this.#outline) this.#frame();
    this.#outline = outline;
    while (details.length) {
      await nextFrame();
      if (turn !== this.#turn) return;
      cy.add(details.splice(0, ELEMENTS_PER_FRAME));
    }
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

  /** All of it, whatever is in view. */
  picture() {
    const { w, h } = this.#cy.elements().boundingBox();
    return this.#cy.png({ output: "blob-promise", full: true, scale: Math.min(2, PICTURE_SIDE / Math.max(w, h)) });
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

  /**
   * Choosing a card, or a change of state, needs no new layout.
   * @param {Plan} wanted
   */
  #layOut(wanted) {
    const plan = JSON.stringify(wanted);
    if (this.#last?.plan !== plan) {
      const isSmall = wanted.boxes.length + wanted.arrows.length <= PARTS_LAID_OUT_HERE;
      this.#last = { plan, layout: isSmall ? Promise.resolve(layOut(wanted)) : this.#askWorker(wanted) };
    }
    return this.#last.layout;
  }

  /**
   * If the worker fails, a page that freezes is better than none.
   * @param {Plan} plan
   * @returns {Promise<Layout>}
   */
  #askWorker(plan) {
    const worker = (this.#worker ??= new Worker(new URL("layout-worker.js", import.meta.url), { type: "module" }));
    const { port1, port2 } = new MessageChannel();
    return new Promise((resolve, reject) => {
      port1.onmessage = ({ data }) => resolve(data);
      worker.onerror = reject;
      worker.postMessage(plan, [port2]);
    }).catch(() => {
      this.#worker = undefined;
      return layOut(plan);
    });
  }
}

/** After the next paint. A hidden page has none, and so does not wait for it. */
function nextFrame() {
  return new Promise((resolve) => (document.hidden ? resolve(null) : requestAnimationFrame(() => setTimeout(resolve))));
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
 * @param {number} place
 * @param {ReturnType<typeof measure>} box
 * @param {cytoscape.Position} centre
 */
function cardNode({ id, look, action }, place, { width, height }, centre) {
  return { data: { id: `card${place}`, name: id, action, width, height }, classes: `card ${look}`, position: { ...centre } };
}

/**
 * @param {Card<unknown>} card
 * @param {number} place
 * @param {ReturnType<typeof measure>} box
 * @param {cytoscape.Position} centre
 */
function lineNodes(card, place, box, centre) {
  const width = box.width - 2 * PADDING;
  return box.lines.map(({ line, text, top, height }, row) => ({
    data: { id: `card${place}-${row}`, card: card.id, text, whole: line.text, width, height, action: line.action ?? card.action },
    classes: `line ${line.look}`,
    position: { x: centre.x, y: centre.y - box.height / 2 + top + height / 2 },
  }));
}

/**
 * Edges between lines take the route of the one between their cards, and its place.
 * @param {Graph<unknown>["edges"][number]} edge
 * @param {[number, number]} ends
 * @param {Layout["routes"][number]} route
 */
function edgesOf({ look, lines }, ends, route) {
  const [source, target] = ends.map((place) => `card${place}`);
  const bends = route.weights ? route : {};
  if (!lines) return [{ data: { source, target, ...bends }, classes: look }];
  return lines.map(({ from, to, look }) => ({
    data: { source: `${source}-${from}`, target: `${target}-${to}`, ...bends },
    classes: `of-lines ${look}`,
  }));
}
