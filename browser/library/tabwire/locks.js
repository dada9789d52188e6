// Helpers for Web Locks, which are unavailable in insecure contexts and sandboxed frames.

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
 * @param {number} [waitMs] How long to wait for another holder to release it.
 * @returns {Promise<boolean>} False if the lock is taken.
 */
export function holdLock(name, until, waitMs = 0) {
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
 * Runs work in one tab at a time. Without Web Locks, it runs the work at once.
 * @template T
 * @param {string} name
 * @param {() => T | Promise<T>} work
 * @param {AbortSignal} [signal] Aborts the wait for the lock.
 * @returns {Promise<T>}
 */
export async function exclusively(name, work, signal) {
  return (await locksWork()) ? navigator.locks.request(`tabwire:${name}`, { signal }, work) : work();
}
