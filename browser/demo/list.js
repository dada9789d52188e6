// The shopping list. It knows nothing of Tabwire.

import { cloneTemplate, find } from "./dom.js";

const STORAGE_KEY = "tabwire-demo:items";
const MAX_NAME_LENGTH = 200;

/** @typedef {{id: number, name: string, done: boolean, createdAt: number}} Item */

/** @type {Map<Item, HTMLElement>} */
const rows = new Map();

export function items() {
  return [...rows.keys()];
}

/** @param {unknown} name */
export function add(name) {
  if (typeof name !== "string" || !name.trim() || name.length > MAX_NAME_LENGTH) {
    throw new Error(`name must be text of 1 to ${MAX_NAME_LENGTH} characters, as in {"name":"milk"}.`);
  }
  const item = { id: (items().at(-1)?.id ?? 0) + 1, name: name.trim(), done: false, createdAt: Date.now() };
  show(item);
  save();
  return item;
}

/** @param {unknown} name */
export function named(name) {
  if (typeof name !== "string") throw new Error('name must be text, as in {"name":"milk"}.');
  const item = items().find((candidate) => candidate.name.toLowerCase() === name.trim().toLowerCase());
  if (!item) throw new Error(`"${name}" is not on the list.`);
  return item;
}

/** @param {Item} item @param {boolean} done */
export function check(item, done) {
  item.done = done;
  /** @type {HTMLInputElement} */ (find("input", rows.get(item))).checked = done;
  save();
}

/** @param {Item} item */
export function remove(item) {
  const row = rows.get(item);
  if (row?.contains(document.activeElement)) find("#name").focus();
  row?.remove();
  rows.delete(item);
  save();
}

/** @param {Item} item */
function show(item) {
  const row = cloneTemplate("#item");
  find("span", row).textContent = item.name;
  /** @type {HTMLInputElement} */
  const box = find("input", row);
  box.checked = item.done;
  box.onchange = () => check(item, box.checked);
  const button = find("button", row);
  button.setAttribute("aria-label", `Remove ${item.name}`);
  button.onclick = () => remove(item);
  rows.set(item, row);
  find("#items").append(row);
  find("#empty").hidden = true;
}

function save() {
  find("#empty").hidden = rows.size > 0;
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(items()));
  } catch {
    // The list then lasts until the next reload.
  }
}

try {
  JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]").forEach(show);
} catch {
  // Start with an empty list.
}

find("#add").onsubmit = (event) => {
  event.preventDefault();
  /** @type {HTMLInputElement} */
  const input = find("#name");
  if (input.value.trim()) add(input.value);
  input.value = "";
};
