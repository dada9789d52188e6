// Loads the audit's figures, which the server computes a page of rows at a time, and adds them up.

import { get } from "./api.js";

/** @typedef {{at: number, calls: number, errors: number, latencies: number[]}} Period */
/**
 * @typedef {object} Figures
 * @property {number} periodMs
 * @property {number[]} latencyBoundsMs
 * @property {Period[]} periods
 * @property {string} [next]
 * @property {number} [countedFrom]
 */

/**
 * @param {Period} a
 * @param {Period} b
 * @returns {Period}
 */
export function addPeriods(a, b) {
  const latencies = a.latencies.map((n, band) => n + b.latencies[band]);
  return { at: a.at, calls: a.calls + b.calls, errors: a.errors + b.errors, latencies };
}

/**
 * Loads and sums up to `pages` pages. The result has `next` set if more remain.
 * @param {Record<string, string | number>} query
 * @param {number} pages
 * @param {AbortSignal} signal
 */
export async function loadFigures(query, pages, signal) {
  /** @type {Figures} */
  let figures = await get("api/audit/figures", query, signal);
  for (let read = 1; figures.next && read < pages; read++) {
    /** @type {Figures} */
    const older = await get("api/audit/figures", { ...query, before: figures.next }, signal);
    const periods = figures.periods.map((period, at) =>
      addPeriods(period, older.periods[at] ?? emptyPeriodLike(period)),
    );
    figures = { ...older, periods };
  }
  return figures;
}

/** @param {Period} period */
const emptyPeriodLike = (period) => ({ ...period, calls: 0, errors: 0, latencies: period.latencies.map(() => 0) });

/**
 * Returns the index of the latency band that contains a percentile, or -1 if there were no calls.
 * @param {Period} period
 * @param {number} share The percentile, from 0 to 1.
 */
export function percentileBand({ latencies }, share) {
  const rank = Math.ceil(share * latencies.reduce((sum, n) => sum + n));
  if (!rank) return -1;
  let seen = 0;
  for (const [band, calls] of latencies.entries()) {
    seen += calls;
    if (seen >= rank) return band;
  }
  return -1;
}
