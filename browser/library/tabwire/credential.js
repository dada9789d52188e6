// Chooses the credential that a tab connects with. Pairing exchanges a one-time code for a device credential, which
// all the tabs of this origin share.

import { hasStatus } from "./errors.js";
import { unpairedDevice } from "./identity.js";
import { exclusively } from "./locks.js";
import { profileStorage } from "./storage.js";
import { sleep } from "./timing.js";

/** @typedef {{deviceId: string, token: string}} Device */

/** @param {string} url @returns {Device | undefined} */
export function storedDevice(url) {
  const device = profileStorage.get(`credential:${url}`);
  return typeof device?.deviceId === "string" && typeof device.token === "string" ? device : undefined;
}

/** @param {string} url */
export function forgetDevice(url) {
  profileStorage.set(`credential:${url}`, undefined);
}

/**
 * Connects with the first of these that is available: the token, the stored credential, the pairing code, nothing.
 * @param {import("./server.js").Server} server
 * @param {{token?: string, pairingCode?: string, timeoutMs: number}} given
 * @param {(credential: {deviceId: string, token?: string}) => Promise<void>} connectAs
 */
export async function signIn(server, { token, pairingCode, timeoutMs }, connectAs) {
  if (token) return connectAs({ deviceId: await unpairedDevice("token"), token });
  const stored = storedDevice(server.url);
  try {
    if (stored) return await connectAs(stored);
  } catch (error) {
    if (!pairingCode || !hasStatus(error, 401)) throw error;
  }
  if (pairingCode) return connectAs(await pair(server, pairingCode, timeoutMs, stored));
  return connectAs({ deviceId: await unpairedDevice("tokenless") });
}

/**
 * Redeems a code, unless another tab has just done so.
 * @param {import("./server.js").Server} server
 * @param {string} code
 * @param {number} timeoutMs
 * @param {Device} [refused] A stored credential that the server no longer accepts.
 * @returns {Promise<Device>}
 */
function pair(server, code, timeoutMs, refused) {
  const fromAnotherTab = () => {
    const device = storedDevice(server.url);
    return device?.token === refused?.token ? undefined : device;
  };

  return exclusively(`pair:${server.url}`, async () => {
    const known = fromAnotherTab();
    if (known) return known;
    try {
      const { deviceId, token } = await server.post("pair", JSON.stringify({ code }), { timeoutMs, anonymous: true });
      profileStorage.set(`credential:${server.url}`, { deviceId, token });
      return { deviceId, token };
    } catch (error) {
      // Another tab may have redeemed the code: its write to storage can become visible after it released the lock.
      for (let i = 0; i < 10 && hasStatus(error, 401); i++) {
        await sleep(100);
        const late = fromAnotherTab();
        if (late) return late;
      }
      throw error;
    }
  });
}
