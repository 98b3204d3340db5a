/** A graph as a picture that makes sense away from its page. */

import { colour, FONT } from "./canvas-style.js";

const MARGIN = 32;
const LINE = 36;

/**
 * @param {Blob} graph
 * @param {string} title
 * @param {string[]} legend
 */
export async function captioned(graph, title, legend) {
  const image = await createImageBitmap(graph);
  const canvas = new OffscreenCanvas(0, 0);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const font = `24px ${FONT}`;
  pen.font = `bold ${font}`;
  const widths = [title, ...legend].map((text) => pen.measureText(text).width);
  canvas.width = Math.max(image.width, ...widths) + 2 * MARGIN;
  canvas.height = image.height + (legend.length + 1) * LINE + 4 * MARGIN;
  pen.fillStyle = colour("card");
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(image, MARGIN, 2 * MARGIN + LINE);
  Object.assign(pen, { font: `bold ${font}`, fillStyle: colour("ink"), textBaseline: "top" });
  pen.fillText(title, MARGIN, MARGIN);
  Object.assign(pen, { font, fillStyle: colour("quiet") });
  legend.forEach((text, row) => pen.fillText(text, MARGIN, 3 * MARGIN + image.height + (row + 1) * LINE));
  return canvas.convertToBlob();
}
