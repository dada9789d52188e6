// The view of what callers have done: a chart, the audit and recent commands.

import { get } from "./api.js";
import { charts } from "./chart.js";
import { h, patch } from "./dom.js";
import { loadFigures } from "./figures.js";
import { clock, duration, moment } from "./format.js";
import { live } from "./live.js";
import { badge, card, empty, field, heading, named, option, region, table } from "./widgets.js";

const MINUTE = 60_000;
const SPANS = [
  { label: "15 minutes", periodMs: MINUTE / 4, periods: 60 },
  { label: "Hour", periodMs: MINUTE, periods: 60 },
  { label: "24 hours", periodMs: 30 * MINUTE, periods: 48 },
  { label: "7 days", periodMs: 180 * MINUTE, periods: 56 },
];
const OUTCOMES = ["ok", "error", "denied", "running", "input_required", "abandoned", "started"];
const STATES = ["queued", "delivered", "succeeded", "failed", "expired", "cancelled", "unknown"];
const PAGE_ROWS = 10;
/** How many pages of figures are read unasked. */
const FIGURE_PAGES = 10;

/** @param {string} id @param {string[]} values */
const anyOf = (id, values) => h("select", { id }, option("", "Any"), values.map((value) => option(value)));

/** @param {string} id @param {string} placeholder */
const exact = (id, placeholder) => h("input", { id, type: "search", placeholder, maxlength: 200, autocomplete: "off" });

/** @type {import("./main.js").View} */
export function activityView(signal) {
  const span = h("select", { id: "span" }, SPANS.map(({ label }, index) => option(String(index), label)));
  span.value = "1";
  const [client, subject, tool] = [exact("client", "Its id"), exact("subject", "Its name"), exact("tool", "Its full name")];
  const outcome = anyOf("outcome", OUTCOMES);
  const chart = region("chart");
  let figurePages = FIGURE_PAGES;

  function filter() {
    const { periodMs, periods } = SPANS[Number(span.value)];
    const since = (Math.floor(Date.now() / periodMs) - periods + 1) * periodMs;
    return { since, periodMs, client: client.value.trim(), subject: subject.value.trim(), tool: tool.value.trim(), outcome: outcome.value };
  }

  /** @param {import("./figures.js").Figures} figures */
  function showChart(figures) {
    function onclick() {
      figurePages *= 4;
      void refreshChart();
    }
    const note = h("small", {}, `There are many rows, so only the calls since ${clock(figures.countedFrom ?? 0, true)} are counted.`);
    patch(chart, charts(figures), figures.next && h("div", { class: "heading" }, note, h("button", { onclick }, "Count further back")));
  }

  const refreshChart = live(signal, (round) => loadFigures(filter(), figurePages, round), showChart, 5000);
  const audit = pagedList("audit", signal, (page) => get("api/audit", { ...filter(), periodMs: undefined, ...page }), auditTable);

  function onchange() {
    figurePages = FIGURE_PAGES;
    void refreshChart();
    audit.restart();
  }
  const filters = [field("Last", span), field("Tab or client", client), field("Subject", subject), field("Tool or route", tool), field("Outcome", outcome)];
  return [
    heading("Activity", "Every call and change, without its arguments or result."),
    h("section", { class: "card", "aria-label": "Calls" }, h("div", { class: "filters", onchange }, filters), chart),
    card("Audit", audit.element),
    commandsCard(signal),
  ];
}

/** @param {AbortSignal} signal */
function commandsCard(signal) {
  const [tab, state] = [exact("command-tab", "Its id"), anyOf("command-state", STATES)];
  const list = pagedList("commands", signal, (page) => get("api/control/commands", { clientId: tab.value.trim(), state: state.value, ...page }), commandTable);
  return card(
    "Commands",
    h("small", {}, "What was sent to tabs. One is kept for an hour after it ends, or a day if nobody waited for it."),
    h("div", { class: "filters", onchange: list.restart }, field("Tab", tab), field("State", state)),
    list.element,
  );
}

/**
 * One page of a listing at a time, kept up to date.
 * @template {{next?: string}} Page
 * @param {string} id @param {AbortSignal} signal
 * @param {(page: {before?: string, limit: number}) => Promise<Page>} load @param {(page: Page) => Node} render
 */
function pagedList(id, signal, load, render) {
  const element = region(id);
  /** The "before" of each page back from the newest. @type {string[]} */
  let trail = [];

  /** @param {string[]} to */
  function turn(to) {
    trail = to;
    void refresh();
  }

  /** @param {Page} page */
  function show(page) {
    /** @param {string} label @param {string[]} to */
    const button = (label, to) => h("button", { "data-key": label, onclick: () => turn(to) }, label);
    const buttons = [trail.length > 0 && button("Newer", trail.slice(0, -1)), page.next && button("Older", [...trail, page.next])];
    patch(element, render(page), buttons.some(Boolean) && h("div", { class: "row end", "data-key": "pages" }, buttons));
  }

  const refresh = live(signal, () => load({ before: trail.at(-1), limit: PAGE_ROWS }), show);
  return { element, restart: () => turn([]) };
}

/** @param {string} title */
const nothing = (title) => empty(title, "Widen the filters, or make a call.", h("a", { href: "#try" }, "Try a tool"));

/** @param {number} ms */
const took = (ms) => h("span", { class: "figure" }, duration(ms));

/** @param {{entries: import("./api.js").AuditEntry[], next?: string}} page */
function auditTable({ entries }) {
  if (!entries.length) return nothing("No calls to show");
  return table(entries, (entry) => entry.id, {
    Time: (entry) => moment(entry.at, true),
    Call: (entry) => named(entry.tool, entry.command),
    Caller: (entry) => named(entry.subject, [entry.client, entry.actingSubject && `for ${entry.actingSubject}`, `via ${entry.via}`].filter(Boolean).join(" ")),
    Target: (entry) => entry.target && named(entry.target),
    Outcome: (entry) => badge(entry.outcome),
    Took: (entry) => entry.outcome !== "started" && took(entry.latencyMs),
  });
}

/** @param {{commands: import("./api.js").Command[], next?: string}} page */
function commandTable({ commands, next }) {
  if (!commands.length) return next ? empty("None of these commands match", "Choose Older to look further back.") : nothing("No commands to show");
  return table(commands, (command) => command.commandId, {
    Time: (command) => moment(command.createdAt, true),
    Command: (command) => named(command.tool ?? command.action, command.commandId),
    Caller: (command) => named(command.subject, command.client),
    Tab: (command) => named(command.clientId),
    State: (command) => badge(command.state),
    Took: (command) => (command.endedAt ? took(command.endedAt - command.createdAt) : undefined),
  });
}
