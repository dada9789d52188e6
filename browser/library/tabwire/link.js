// A link is one connection to the server, by any transport. It is never reopened: the session makes another.

import { TabwireError } from "./errors.js";
import { Watchdog } from "./timing.js";

/**
 * @typedef {object} LinkOptions
 * @property {import("./server.js").Server} server
 * @property {string} clientId
 * @property {string} loadId
 * @property {(envelope: import("./wire.js").Envelope) => boolean} onMessage Returns whether the message was new.
 * @property {() => void} onActivity Called whenever anything arrives.
 */

export class Link {
  #lifetime = new AbortController();

  /** Aborts when the link ends, with the reason. */
  signal = this.#lifetime.signal;

  /** @type {Promise<unknown>} Resolves with the reason. */
  ended = new Promise((resolve) => this.signal.addEventListener("abort", () => resolve(this.signal.reason)));

  /** @protected */
  watchdog = new Watchdog(() => this.end(new TabwireError("timeout", "The connection to the server went silent.")));

  /** @param {LinkOptions} options */
  constructor(options) {
    /** @protected */
    this.options = options;
  }

  /** @param {unknown} [reason] */
  end(reason = new TabwireError("ended", "The connection to the server ended.")) {
    this.watchdog.stop();
    this.#lifetime.abort(reason);
  }

  /**
   * Records that something arrived from the server.
   * @protected
   */
  noteActivity() {
    if (this.signal.aborted) return;
    this.watchdog.reset();
    this.options.onActivity();
  }
}
