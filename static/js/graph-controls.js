/** The buttons above a graph. */

import { byId } from "./dom.js";
import { captioned } from "./picture.js";

/** @param {import("./canvas.js").Canvas<any>} canvas */
export function wireControls(canvas) {
  byId("fit").onclick = () => canvas.fit();
  byId("zoom-in").onclick = () => canvas.zoom(1);
  byId("zoom-out").onclick = () => canvas.zoom(-1);
  byId("export").onclick = async () => {
    const legend = [...document.querySelectorAll(".legend li")].map((item) => String(item.textContent));
    const picture = await captioned(await canvas.picture(), document.title, legend);
    const name = document.title.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
    const href = URL.createObjectURL(picture);
    Object.assign(document.createElement("a"), { href, download: `${name.slice(0, 100)}.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href));
  };
}
