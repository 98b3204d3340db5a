/** Keeps an incident's page current, without taking away anything that is being typed or read. */

import { fetchJson, fetchText } from "./api.js";
import { byId, isInUse } from "./dom.js";
import { loadVisible } from "./fragments.js";
import { localiseTimes } from "./times.js";

const POLL_MS = { busy: 300, idle: 1500, hidden: 15_000 };
const STOPS = "a, button, summary, [tabindex]";

const url = String(byId("status").dataset.watch);
let shown = byId("status").dataset.stamp;
let stale = false;

/** @returns {Promise<boolean>} Whether every part could be replaced. */
async function refresh() {
  const fresh = new DOMParser().parseFromString(await fetchText(location.href), "text/html");
  const parts = [...document.querySelectorAll("[data-live]")];
  const free = parts.filter((part) => !isInUse(part));
  for (const part of free) {
    const focused = [...part.querySelectorAll(STOPS)].indexOf(document.activeElement ?? part);
    part.replaceChildren(...(fresh.getElementById(part.id)?.childNodes ?? []));
    /** @type {HTMLElement | undefined} */ (part.querySelectorAll(STOPS)[focused])?.focus({ preventScroll: true });
    localiseTimes(part);
    loadVisible(part);
  }
  document.dispatchEvent(new Event("backtrail:changed"));
  return free.length === parts.length;
}

async function watch() {
  let pause = document.hidden ? POLL_MS.hidden : POLL_MS.idle;
  try {
    const { stamp, status, busy } = await fetchJson(url);
    if (stamp !== shown) {
      stale = !(await refresh());
      shown = stamp;
    } else if (stale && ![...document.querySelectorAll("[data-live]")].some(isInUse)) {
      stale = !(await refresh());
    }
    byId("status").innerHTML = stale ? "There is news. Reload when you are ready." : status;
    if (busy && !document.hidden) pause = POLL_MS.busy;
  } catch (error) {
    byId("status").textContent = `This page may be out of date. ${error instanceof Error ? error.message : ""}`;
  }
  setTimeout(watch, pause);
}

setTimeout(watch, POLL_MS.busy);
