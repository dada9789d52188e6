// A client id is label, device and slot, such as shopping-list-4f7k2m9x1q-1.

import { exclusively, hold, locksWork } from "./locks.js";
import { profileStorage, tabStorage } from "./storage.js";
import { randomId } from "./wire.js";

const DEVICE_LENGTH = 10;
const LONGEST_SLUG = 48;

/**
 * Names a browser that is not paired. An id belongs to the credential that first used it, so each kind has its own.
 * @param {"token" | "tokenless"} kind
 * @returns {Promise<string>}
 */
export function unpairedDevice(kind) {
  const key = `device:${kind}`;
  return exclusively(key, () => {
    const device = String(profileStorage.get(key) ?? randomId(DEVICE_LENGTH));
    profileStorage.set(key, device);
    return device;
  });
}

/**
 * Finds an id that no other open tab has, and keeps it until the signal aborts.
 * @param {{url: string, label: string, device: string}} owner
 * @param {AbortSignal} until
 */
export async function claimClientId({ url, label, device }, until) {
  // The end of a device id is its random part.
  const stem = `${slug(label)}-${device.slice(-DEVICE_LENGTH).toLowerCase()}`;
  const key = `slot:${url}:${stem}`;
  const slot = (await locksWork()) ? await lockedSlot(key, stem, until) : randomSlot(key, until);
  return `${stem}-${slot}`;
}

/**
 * The lock's name has no URL, since two may name one server.
 * @param {string} key @param {string} stem @param {AbortSignal} until
 */
async function lockedSlot(key, stem, until) {
  // After a reload the old page's lock lingers for a moment. In a duplicated tab it stays taken.
  const previous = tabStorage.get(key);
  if (previous && (await hold(`slot:${stem}:${previous}`, until, wasReloaded() ? 2000 : 250))) return previous;

  let slot = 1;
  while (!(await hold(`slot:${stem}:${slot}`, until))) slot++;
  tabStorage.set(key, slot);
  return slot;
}

/**
 * Without locks a tab cannot see the others. Its slot is in storage only between two page loads, so a reload finds
 * it and a duplicate does not.
 * @param {string} key
 * @param {AbortSignal} until
 */
function randomSlot(key, until) {
  const slot = tabStorage.get(key) ?? randomId(6);
  tabStorage.set(key, undefined);
  until.addEventListener("abort", () => tabStorage.set(key, slot));
  return slot;
}

function wasReloaded() {
  const [entry] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return entry?.type === "reload";
}

/** Makes a label safe to type in a shell. A hash stands in for what had to be left out. @param {string} label */
function slug(label) {
  const words = (label.toLowerCase().match(/[a-z0-9]+/g) ?? ["tab"]).join("-");
  if (words.length <= LONGEST_SLUG && /^[ -~]*$/.test(label)) return words;
  let hash = 0;
  for (const byte of new TextEncoder().encode(label)) hash = (hash * 31 + byte) >>> 0;
  return `${words.slice(0, LONGEST_SLUG)}-${hash.toString(36)}`;
}
