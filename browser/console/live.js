// Keeps a view up to date, at a small cost to the server. Reads leave no audit rows.

import { part } from "./dom.js";
import { messageOf } from "./http.js";

/** A load is followed by a rest of this many times its length, up to as many usual ones, so a slow server is asked less. */
const REST_FACTOR = 10;

/** Why each region of the view is out of date. @type {Map<unknown, string>} */
const problems = new Map();

/** @param {unknown} region @param {string} [problem] */
function report(region, problem) {
  if (problem) problems.set(region, problem);
  else problems.delete(region);
  const [first] = problems.values();
  const text = first ? `This view is out of date, and will keep trying. ${first}` : "";
  if (part("#outage").textContent !== text) part("#outage").textContent = text;
  part("#outage").hidden = !first;
}

/**
 * Loads and shows, now and again until the signal aborts, but not while the page is hidden.
 * @template T
 * @param {AbortSignal} signal @param {(signal: AbortSignal) => Promise<T>} load @param {(data: T) => void} show
 * @returns {() => Promise<void>} Does it at once, in place of a load that is under way.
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
    const { signal: current } = (round = new AbortController());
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
