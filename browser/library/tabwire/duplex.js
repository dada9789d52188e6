// A link that carries both directions, on which the server acknowledges each message by its id.

import { TabwireError } from "./errors.js";
import { parse } from "./json.js";
import { Link } from "./link.js";

/** @typedef {{size: number, resolve: (payload: any) => void, reject: (error: unknown) => void}} Waiter */

export class DuplexLink extends Link {
  /** @protected @type {{send: (text: string) => unknown, close: () => void} | undefined} */
  channel;
  /** @type {Map<string, Waiter>} */
  #waiters = new Map();

  /**
   * @param {import("./wire.js").Message} message
   * @param {number} timeoutMs
   * @returns {Promise<any>} The payload of the acknowledgement.
   */
  async send({ id, text }, timeoutMs) {
    this.signal.throwIfAborted();
    let timer = 0;
    try {
      return await new Promise((resolve, reject) => {
        this.#waiters.set(id, { size: text.length, resolve, reject });
        timer = setTimeout(() => reject(new TabwireError("timeout", "The server did not answer in time.")), timeoutMs);
        this.channel?.send(text);
      });
    } finally {
      clearTimeout(timer);
      this.#waiters.delete(id);
    }
  }

  /** @override @param {unknown} [reason] */
  end(reason) {
    super.end(reason);
    this.channel?.close();
    for (const waiter of this.#waiters.values()) waiter.reject(this.signal.reason);
  }

  /** @protected @param {string} text */
  receive(text) {
    if (this.signal.aborted) return;
    /** @type {import("./wire.js").Envelope} */
    const envelope = parse(text);
    const { type, replyTo, payload } = envelope;
    if (type === "server:registered") this.watchdog.expectPings(payload.pingMs);
    this.noteActivity();

    const waiter = this.#waiters.get(replyTo ?? "");
    if (type === "server:error") {
      const error = new TabwireError(payload.code, payload.error, payload);
      if (waiter) waiter.reject(error);
      else if (error.status === 413) this.rejectLargest(error);
    } else if (waiter) {
      waiter.resolve(payload);
    } else {
      this.options.onMessage(envelope);
    }
  }

  /**
   * Rejects the largest unacknowledged message. The server does not say which was over its limit, but that one was.
   * @protected
   * @param {TabwireError} error
   */
  rejectLargest(error) {
    const [largest] = [...this.#waiters.values()].sort((a, b) => b.size - a.size);
    largest?.reject(error);
  }
}
