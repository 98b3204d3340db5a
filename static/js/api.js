/** Talks to the server. Every failure becomes an Error whose message is fit to show. */

/** @import { Trace, TraceQuestion } from "./types.js" */

export const csrf = { "X-CSRFToken": document.body.dataset.csrf ?? "" };
export const UNREACHABLE = "Backtrail cannot be reached. Check the connection, then try again.";
const SIGNED_OUT = "You have been signed out. Reload the page to sign in again.";

/**
 * @param {number} status
 * @param {string} body
 */
export function refusal(status, body) {
  if (status === 401) return new Error(SIGNED_OUT);
  try {
    return new Error(JSON.parse(body).message, { cause: status });
  } catch {
    return new Error(`The server answered with status ${status}.`);
  }
}

/**
 * @param {string} url
 * @param {unknown} [body] Sent as JSON.
 * @returns {Promise<string>}
 */
export async function fetchText(url, body, method = "POST") {
  const post = body === undefined ? {} : { method, body: JSON.stringify(body) };
  const headers = { ...csrf, "Content-Type": "application/json" };
  const response = await fetch(url, { ...post, headers }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.redirected) throw new Error(SIGNED_OUT);
  const text = await response.text();
  if (!response.ok) throw refusal(response.status, text);
  return text;
}

/**
 * @param {string} url
 * @param {unknown} [body]
 */
export async function fetchJson(url, body) {
  return JSON.parse(await fetchText(url, body));
}

/**
 * @param {string} url
 * @param {Record<string, string | number>} query Empty values are left out.
 */
export function withQuery(url, query) {
  const given = Object.entries(query).filter(([, value]) => value !== "");
  return `${url}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/**
 * Templates write a URL with the nil UUID where an id is to go.
 * @param {string | undefined} url
 * @param {string} id
 */
export function withId(url, id) {
  return String(url).replace("00000000-0000-0000-0000-000000000000", encodeURIComponent(id));
}

/**
 * @param {TraceQuestion} question
 * @returns {Promise<Trace>}
 */
export function askTrace(question) {
  return fetchJson(String(document.body.dataset.tracesUrl), question);
}

/**
 * @param {string} id
 * @param {(trace: Trace) => boolean} stillWanted Told of each state on the way.
 * @returns {Promise<Trace | null>} Null once it is no longer wanted.
 */
export async function awaitTrace(id, stillWanted) {
  for (let pause = 40; ; pause = Math.min(pause * 1.4, 1000)) {
    /** @type {Trace} */
    const trace = await fetchJson(`${document.body.dataset.tracesUrl}/${encodeURIComponent(id)}`);
    if (trace.status === "done") return trace;
    if (trace.error) throw new Error(trace.error.message);
    if (!stillWanted(trace)) return null;
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
