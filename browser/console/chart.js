// Draws the audit's figures: calls and errors in one chart, and latency in another.

import { h, svg } from "./dom.js";
import { addPeriods, percentileBand } from "./figures.js";
import { clock, count, duration } from "./format.js";

/** @typedef {import("./figures.js").Figures} Figures */
/** @typedef {import("./figures.js").Period} Period */
/**
 * @typedef {object} Series
 * @property {string} label
 * @property {string} tone The CSS class that colours its bars.
 * @property {(period: Period) => number} valueOf
 * @property {(period: Period) => string} textOf
 */

/** @param {Figures} figures */
export function charts(figures) {
  const bounds = figures.latencyBoundsMs;
  const longest = bounds[bounds.length - 1];

  /**
   * @param {string} label
   * @param {string} tone
   * @param {"calls" | "errors"} key
   * @returns {Series}
   */
  const counted = (label, tone, key) => ({
    label,
    tone,
    valueOf: (period) => period[key],
    textOf: (period) => period[key].toLocaleString(),
  });

  /**
   * @param {string} label
   * @param {string} tone
   * @param {number} share
   * @returns {Series}
   */
  const percentile = (label, tone, share) => ({
    label,
    tone,
    valueOf: (period) => bounds[Math.min(percentileBand(period, share), bounds.length - 1)] ?? 0,
    textOf(period) {
      const band = percentileBand(period, share);
      if (band < 0) return "–";
      return band < bounds.length ? `< ${duration(bounds[band])}` : `≥ ${duration(longest)}`;
    },
  });

  const perPeriod = (/** @type {number} */ top) => `${count(top, "call")} in ${duration(figures.periodMs)}`;
  return h(
    "div",
    { class: "charts" },
    chart(figures, [counted("Calls", "good", "calls"), counted("Errors", "bad", "errors")], perPeriod),
    chart(figures, [percentile("Latency, p95", "pale", 0.95), percentile("Median", "good", 0.5)], duration),
  );
}

/**
 * @param {Figures} figures
 * @param {Series[]} series Each is drawn over the previous one, and must not be taller.
 * @param {(top: number) => string} scaleOf Describes the height of the tallest bar.
 */
function chart({ periods, periodMs, countedFrom = 0 }, series, scaleOf) {
  const total = periods.reduce(addPeriods);
  const top = Math.max(...periods.map(series[0].valueOf));
  /** @param {Period} period */
  const describe = (period) => series.map(({ label, textOf }) => `${label} ${textOf(period)}`).join(", ");

  const columns = periods.map((period, x) => {
    const isCounted = period.at + periodMs > countedFrom;
    const bars = series.map(({ tone, valueOf }) => {
      const height = valueOf(period) && Math.max(2, (100 * valueOf(period)) / top); // A single error still shows.
      return svg("rect", { class: tone, x: x + 0.12, width: 0.76, y: 100 - height, height });
    });
    const time = clock(period.at, periodMs < 60_000);
    const title = svg("title", {}, `${time}: ${isCounted ? describe(period) : "not counted"}`);
    const background = svg("rect", { class: isCounted ? "column" : "uncounted", x, width: 1, height: 100 });
    return svg("g", {}, title, background, bars);
  });
  const legend = series.map(({ label, tone, textOf }) =>
    h("div", {}, h("small", { class: `key ${tone}` }, label), h("strong", {}, textOf(total))),
  );
  const viewBox = `0 0 ${periods.length} 100`;

  return h(
    "figure",
    { class: "chart" },
    h("figcaption", {}, legend),
    h("small", {}, top ? scaleOf(top) : "None in this time"),
    svg("svg", { viewBox, preserveAspectRatio: "none", role: "img", "aria-label": describe(total) }, columns),
    h("small", { class: "axis" }, h("span", {}, clock(periods[0].at)), h("span", {}, "now")),
  );
}
