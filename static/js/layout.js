/** Places boxes and routes the arrows between them. It needs no page, so a worker can run it. */

import cytoscape from "../vendor/cytoscape.js";
import dagre from "../vendor/cytoscape-dagre.js";

/**
 * @typedef {object} Plan
 * @property {{ width: number, height: number }[]} boxes
 * @property {[number, number][]} arrows By the places of their boxes.
 * @property {number} gap Between one rank of boxes and the next.
 *
 * @typedef {object} Layout
 * @property {{ x: number, y: number }[]} centres
 * @property {{ weights?: number[], distances?: number[] }[]} routes
 */

cytoscape.use(dagre);

// With dagre's control points, an edge that skips a stage does not seem to pass through it.
const OPTIONS = { name: "dagre", rankDir: "LR", nodeSep: 20, fit: false, useDagreEdgeControlPoints: true };

/**
 * @param {Plan} plan
 * @returns {Layout}
 */
export function layOut({ boxes, arrows, gap }) {
  const cy = cytoscape({
    headless: true,
    styleEnabled: true,
    layout: { name: "preset" },
    style: [{ selector: "node", style: { width: "data(width)", height: "data(height)" } }],
    elements: [
      ...boxes.map((box, place) => ({ data: { id: `box${place}`, ...box } })),
      ...arrows.map(([from, to], place) => ({ data: { id: `arrow${place}`, source: `box${from}`, target: `box${to}` } })),
    ],
  });
  cy.layout(/** @type {cytoscape.LayoutOptions} */ ({ ...OPTIONS, rankSep: gap })).run();
  const centres = cy.nodes().map((node) => ({ ...node.position() }));
  const routes = cy.edges().map((edge) => ({
    weights: edge.scratch("controlPointWeights"),
    distances: edge.scratch("controlPointDistances"),
  }));
  cy.destroy();
  return { centres, routes };
}
