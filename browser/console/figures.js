// Adds up the audit's figures, which come a bounded number of rows at a time.

import { get } from "./api.js";

/** @typedef {{at: number, calls: number, errors: number, latencies: number[]}} Period */
/** @typedef {{periodMs: number, latencyBoundsMs: number[], periods: Period[], next?: string, countedFrom?: number}} Figures */

/** @param {Period} a @param {Period} b @returns {Period} */
export function added(a, b) {
  return { at: a.at, calls: a.calls + b.calls, errors: a.errors + b.errors, latencies: a.latencies.map((n, band) => n + b.latencies[band]) };
}

/** Its next is set if the pages ran out first. @param {Record<string, string | number>} query @param {number} pages @param {AbortSignal} signal */
export async function loadFigures(query, pages, signal) {
  /** @type {Figures} */
  let figures = await get("api/audit/figures", query, signal);
  for (let read = 1; figures.next && read < pages; read++) {
    /** @type {Figures} */
    const older = await get("api/audit/figures", { ...query, before: figures.next }, signal);
    figures = { ...older, periods: figures.periods.map((period, at) => added(period, older.periods[at] ?? nothingLike(period))) };
  }
  return figures;
}

/** @param {Period} period */
const nothingLike = (period) => ({ ...period, calls: 0, errors: 0, latencies: period.latencies.map(() => 0) });

/** The first band that holds a share of the calls, or -1 if there were none. @param {Period} period @param {number} share */
export function bandOf({ latencies }, share) {
  let left = Math.ceil(share * latencies.reduce((sum, n) => sum + n));
  return left ? latencies.findIndex((n) => (left -= n) <= 0) : -1;
}
