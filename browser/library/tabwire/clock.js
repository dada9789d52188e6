// The server's clock, as two bounds. Deadlines are on that clock, and this machine's may be hours off.

/** Neither is enough: the wall clock can be set back, and the monotonic one stops while the machine sleeps. */
/** @typedef {{wall: number, monotonic: number}} Instant */

/** @typedef {{serverTime: number, asked: Instant, answered: Instant}} Reading */

/** How fast two clocks may run apart. */
const DRIFT = 1e-4;

/** @returns {Instant} */
export function now() {
  return { wall: Date.now(), monotonic: performance.now() };
}

/** @param {Instant} instant */
function since(instant) {
  return [Date.now() - instant.wall, performance.now() - instant.monotonic];
}

// The server read its clock at some point between the question and the answer. A freeze or a permission prompt in
// between moves the bounds apart, but both stay true.

/** @param {Reading} reading */
const earliest = (reading) => reading.serverTime + Math.min(...since(reading.answered)) * (1 - DRIFT);

/** @param {Reading} reading */
const latest = (reading) => reading.serverTime + Math.max(...since(reading.asked)) * (1 + DRIFT);

export class ServerClock {
  /** @type {Reading | undefined} */
  #reading;

  /**
   * Takes the time from a reply that has just arrived, unless an earlier one is sharper and agrees with it.
   * @param {number} serverTime
   * @param {Instant} asked When the request left.
   */
  observe(serverTime, asked) {
    const reading = { serverTime, asked, answered: now() };
    const sharper = this.earliest() > earliest(reading) && this.latest() < latest(reading);
    if (!sharper) this.#reading = reading;
  }

  /** The server's time is at least this. */
  earliest() {
    return this.#reading ? earliest(this.#reading) : -Infinity;
  }

  /** The server's time is at most this. */
  latest() {
    return this.#reading ? latest(this.#reading) : Infinity;
  }

  /** Reports whether it is worth asking the server again. */
  isVague() {
    return this.latest() - this.earliest() > 1000;
  }
}
