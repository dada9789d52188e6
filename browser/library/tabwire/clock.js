// Estimates the server's time, as a lower and an upper bound. Deadlines use the server's clock, and this machine's
// may be hours off.

/**
 * A local time on both clocks, because the wall clock can be set back, and the monotonic one stops during sleep.
 * @typedef {{wall: number, monotonic: number}} Instant
 */

/** @typedef {{serverTime: number, asked: Instant, answered: Instant}} Reading */

/** The largest drift between two clocks, as a fraction of the elapsed time. */
const DRIFT = 1e-4;

/** @returns {Instant} */
export function now() {
  return { wall: Date.now(), monotonic: performance.now() };
}

/** @param {Instant} instant */
function since(instant) {
  return [Date.now() - instant.wall, performance.now() - instant.monotonic];
}

// The server read its clock at some point between the request and the reply. A page freeze or a permission prompt in
// between widens the bounds, but they still hold.

/** @param {Reading} reading */
const earliest = (reading) => reading.serverTime + Math.min(...since(reading.answered)) * (1 - DRIFT);

/** @param {Reading} reading */
const latest = (reading) => reading.serverTime + Math.max(...since(reading.asked)) * (1 + DRIFT);

export class ServerClock {
  /** @type {Reading | undefined} */
  #reading;

  /**
   * Adopts the time in a reply that has just arrived, unless the current bounds lie strictly within its bounds.
   * @param {number} serverTime
   * @param {Instant} asked When the request left.
   */
  observe(serverTime, asked) {
    const reading = { serverTime, asked, answered: now() };
    const currentIsTighter = this.earliest() > earliest(reading) && this.latest() < latest(reading);
    if (!currentIsTighter) this.#reading = reading;
  }

  /** The server's time is at least this. */
  earliest() {
    return this.#reading ? earliest(this.#reading) : -Infinity;
  }

  /** The server's time is at most this. */
  latest() {
    return this.#reading ? latest(this.#reading) : Infinity;
  }

  /** Reports whether the bounds are so far apart that the server should be asked again. */
  isImprecise() {
    return this.latest() - this.earliest() > 1000;
  }
}
