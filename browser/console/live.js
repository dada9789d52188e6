// Keeps a view up to date by polling. The reads are cheap for the server, and leave no audit rows.

import { find } from "./dom.js";
import { messageOf } from "./http.js";

/** The pause after a slow load is this many times its duration, up to this many intervals, to spare a slow server. */
const REST_FACTOR = 10;

/**
 * Why each region of the view is out of date.
 * @type {Map<unknown, string>}
 */
const problems = new Map();

/** @param {unknown} region @param {string} [problem] */
function report(region, problem) {
  if (problem) problems.set(region, problem);
  else problems.delete(region);
  const [first] = problems.values();
  const text = first ? `This view is out of date, and will keep trying. ${first}` : "";
  if (find("#outage").textContent !== text) find("#outage").textContent = text;
  find("#outage").hidden = !first;
}

/**
 * Loads and shows data, now and repeatedly until the signal aborts. It pauses while the page is hidden.
 * @template T
 * @param {AbortSignal} signal
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {(data: T) => void} show
 * @returns {() => Promise<void>} Refreshes at once, and abandons any load that is under way.
 */
export function live(signal, load, show, everyMs = 2000) {
  let timer = 0;
  let round = new AbortController();

  function stop() {
    clearTimeout(timer);
    round.abort();
  }

  async function refresh() {
    stop();
    if (signal.aborted || document.hidden) return;
    round = new AbortController();
    const current = round.signal;
    const began = performance.now();
    let problem;
    try {
      const data = await load(current);
      if (!current.aborted) show(data);
    } catch (error) {
      problem = messageOf(error);
    }
    if (current.aborted) return;
    report(refresh, problem);
    timer = setTimeout(refresh, Math.max(everyMs, REST_FACTOR * Math.min(performance.now() - began, everyMs)));
  }

  document.addEventListener("visibilitychange", refresh, { signal });
  signal.addEventListener("abort", () => {
    stop();
    report(refresh);
  });
  void refresh();
  return refresh;
}
