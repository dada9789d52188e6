// Web Locks, which insecure contexts lack and sandboxed frames refuse.

export async function locksWork() {
  try {
    await navigator.locks.query();
    return true;
  } catch {
    return false;
  }
}

/**
 * Takes a lock and keeps it until the signal aborts or the page goes away.
 * @param {string} name
 * @param {AbortSignal} until
 * @param {number} [waitMs] How long to wait for another holder to let go.
 * @returns {Promise<boolean>} False if the lock is taken.
 */
export function hold(name, until, waitMs = 0) {
  const options = waitMs ? { signal: AbortSignal.timeout(waitMs) } : { ifAvailable: true };
  return new Promise((resolve) => {
    navigator.locks
      .request(`tabwire:${name}`, options, async (lock) => {
        resolve(lock !== null);
        if (lock && !until.aborted) await new Promise((release) => until.addEventListener("abort", release));
      })
      .catch(() => resolve(false));
  });
}

/**
 * Runs work in one tab at a time, where the browser can arrange that.
 * @template T
 * @param {string} name
 * @param {() => T | Promise<T>} work
 * @param {AbortSignal} [signal] Ends the wait for a turn.
 * @returns {Promise<T>}
 */
export async function exclusively(name, work, signal) {
  return (await locksWork()) ? navigator.locks.request(`tabwire:${name}`, { signal }, work) : work();
}
