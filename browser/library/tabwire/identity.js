// Makes client ids, such as shopping-list-4f7k2m9x1q-1. An id joins the label, the device and a slot, which tells
// apart the open tabs of one page.

import { exclusively, holdLock, locksWork } from "./locks.js";
import { profileStorage, tabStorage } from "./storage.js";
import { randomId } from "./wire.js";

const DEVICE_LENGTH = 10;
const MAX_SLUG_LENGTH = 48;

/**
 * Returns a device id for a browser that is not paired. The server ties a client id to the credential that first
 * used it, so each kind of credential has its own device id.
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
 * Reserves a slot with a Web Lock. The lock's name omits the URL, because two URLs may lead to one server.
 * @param {string} key
 * @param {string} stem
 * @param {AbortSignal} until
 */
async function lockedSlot(key, stem, until) {
  // Prefer the previous slot. After a reload its lock is released shortly; in a duplicated tab it stays taken.
  const previous = tabStorage.get(key);
  if (previous && (await holdLock(`slot:${stem}:${previous}`, until, wasReloaded() ? 2000 : 250))) return previous;

  let slot = 1;
  while (!(await holdLock(`slot:${stem}:${slot}`, until))) slot++;
  tabStorage.set(key, slot);
  return slot;
}

/**
 * Picks a random slot, for browsers without Web Locks. The slot is in storage only between two page loads, so a
 * reloaded tab keeps it and a duplicated tab does not.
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

/**
 * Makes a label safe to type in a shell. A long or non-ASCII label gets a hash, to keep it distinct.
 * @param {string} label
 */
function slug(label) {
  const words = (label.toLowerCase().match(/[a-z0-9]+/g) ?? ["tab"]).join("-");
  if (words.length <= MAX_SLUG_LENGTH && /^[ -~]*$/.test(label)) return words;
  let hash = 0;
  for (const byte of new TextEncoder().encode(label)) hash = (hash * 31 + byte) >>> 0;
  return `${words.slice(0, MAX_SLUG_LENGTH)}-${hash.toString(36)}`;
}
