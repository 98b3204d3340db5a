/** Sends run folders from the imports page. */

import { csrf, refusal, UNREACHABLE } from "./api.js";
import { byId, failure, on, working } from "./dom.js";
import { load } from "./fragments.js";

const status = byId("upload-status");
const list = byId("imports");

/**
 * Only XMLHttpRequest reports the progress of an upload.
 * @param {string} name
 * @param {Blob | FormData} body
 * @param {(content: Node) => void} report
 */
function send(name, body, report) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", String(byId("upload").dataset.url));
    for (const header of Object.entries(csrf)) request.setRequestHeader(...header);
    request.upload.onprogress = ({ loaded, total }) => {
      report(working(`Sending ${name}…`, loaded / total));
    };
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.onload = () => {
      if (request.status < 300) resolve(undefined);
      else reject(refusal(request.status, request.responseText));
    };
    request.send(body);
  });
}

/**
 * @param {HTMLInputElement} input
 * @returns {[string, Blob | FormData][]}
 */
function uploadsOf(input) {
  const files = [...(input.files ?? [])];
  if (!input.webkitdirectory) {
    return files.map((file) => [file.name, file.slice(0, file.size, "application/zip")]);
  }
  const form = new FormData();
  for (const file of files) form.append(file.webkitRelativePath, file);
  return [[files[0]?.webkitRelativePath.split("/")[0] ?? "The folder", form]];
}

on("change", "#upload input", async (element) => {
  const input = /** @type {HTMLInputElement} */ (element);
  const uploads = uploadsOf(input);
  /** @type {Node[]} */
  const refusals = [];
  for (const [name, body] of uploads) {
    try {
      await send(name, body, (progress) => status.replaceChildren(...refusals, progress));
    } catch (error) {
      refusals.push(failure(`${name} was not imported. ${/** @type {Error} */ (error).message}`));
    }
    status.replaceChildren(...refusals);
    load(list, String(list.dataset.fragment));
  }
  input.value = "";
});
