// The parts that views are made of.

import { h } from "./dom.js";
import { toast } from "./feedback.js";

/** @typedef {import("./dom.js").Child} Child */

/** More would make each refresh slow. */
const ROWS_MAX = 200;

/** @param {string} title @param {string} purpose @param {Child[]} controls */
export function heading(title, purpose, ...controls) {
  return h("div", { class: "heading" }, h("div", {}, h("h1", { tabindex: -1 }, title), h("p", { class: "muted" }, purpose)), controls);
}

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => h("section", { class: "card", "aria-label": title }, h("h2", {}, title), children);

/** A place for what is loaded. @param {string} id */
export const region = (id) => h("div", { id, class: "stack" }, h("p", { class: "muted" }, "Loading…"));

/** @param {string} title @param {string} next What to do about it. @param {Child[]} means */
export const empty = (title, next, ...means) => h("div", { class: "empty" }, h("h3", {}, title), h("p", { class: "muted" }, next), means);

/** @param {"warn" | "bad"} tone @param {string} text */
export const notice = (tone, text) => h("p", { class: `notice ${tone}`, role: tone === "bad" && "alert" }, text);

const TONES = {
  good: ["connected", "succeeded", "ok", "read-only"],
  warn: ["pending", "reconnecting", "queued", "delivered", "unknown", "started", "input_required", "unannotated"],
  bad: ["revoked", "failed", "expired", "error", "denied", "destructive"],
};

/** @param {string} state */
export function badge(state) {
  const tone = Object.entries(TONES).find(([, states]) => states.includes(state))?.[0] ?? "";
  return h("span", { class: `badge ${tone}` }, state.replace("_", " "));
}

/** Isolates others' words, whose direction marks could otherwise reorder ours. @param {string} name @param {Child} [detail] */
export const named = (name, detail) => [h("bdi", {}, name), detail && h("small", {}, detail)];

/** @param {string[]} words */
export const chips = (words) => h("div", { class: "chips" }, words.map((word) => h("code", { class: "chip" }, word)));

/**
 * @template Row
 * @param {Row[]} rows @param {(row: Row) => string} keyOf
 * @param {Record<string, (row: Row) => Child | Child[]>} columns By heading. That of "Actions" is not shown.
 */
export function table(rows, keyOf, columns) {
  /** @param {string} name */
  const header = (name) => h("th", { scope: "col" }, h("span", { class: name === "Actions" && "unseen" }, name));
  /** @param {Row} row */
  const cells = (row) =>
    Object.entries(columns).map(([name, cell]) => {
      const isActions = name === "Actions";
      return h("td", { "data-label": isActions ? "" : name }, h("div", { class: isActions && "row" }, cell(row)));
    });
  return h(
    "table",
    {},
    rows.length > ROWS_MAX && h("caption", {}, h("small", {}, `The first ${ROWS_MAX} of ${rows.length.toLocaleString()}`)),
    h("thead", {}, h("tr", {}, Object.keys(columns).map(header))),
    h("tbody", {}, rows.slice(0, ROWS_MAX).map((row) => h("tr", { "data-key": keyOf(row) }, cells(row)))),
  );
}

/** @param {string} label @param {HTMLElement} control It needs an id. @param {{aside?: string, help?: string}} [notes] */
export function field(label, control, { aside, help } = {}) {
  if (help) control.setAttribute("aria-describedby", `${control.id}-help`);
  return h(
    "div",
    { class: "field" },
    h("label", { for: control.id }, label, aside && h("span", {}, ` ${aside}`)),
    control,
    help && h("small", { id: `${control.id}-help` }, help),
  );
}

/** @param {string} value */
export const option = (value, label = value) => h("option", { value, "data-key": value }, label);

/** Text to paste elsewhere. @param {string} text */
export function copyable(text) {
  /** @param {{currentTarget: HTMLElement}} event */
  async function copy({ currentTarget }) {
    getSelection()?.selectAllChildren(currentTarget.previousSibling ?? currentTarget);
    try {
      await navigator.clipboard.writeText(text);
      toast("Copied.");
    } catch {
      toast("The text is selected: copy it with the keyboard."); // Plain http has no clipboard.
    }
  }
  return h("div", { class: "copy" }, h("pre", {}, text), h("button", { type: "button", onclick: copy }, "Copy"));
}

/** Has the browser save bytes, and never open them as a page of this origin. @param {string} name @param {BlobPart[]} parts */
export function save(name, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
