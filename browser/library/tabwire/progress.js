// Sends one call's progress reports: in order, one at a time, and once each.

import { message } from "./wire.js";

const MAX_WAITING = 16;
const MESSAGE_BYTES = 1024;

/** @typedef {{progress: number, total?: number, message?: string}} Report */

export class Progress {
  #commandId;
  #send;
  #signal;
  /** @type {Report[]} */
  #waiting = [];
  #highest = -Infinity;
  /** @type {Promise<void> | undefined} */
  #sending;
  #flushing = 0;

  /**
   * @param {string} commandId
   * @param {import("./call.js").Send} send
   * @param {AbortSignal} signal Ends the reporting.
   */
  constructor(commandId, send, signal) {
    this.#commandId = commandId;
    this.#send = send;
    this.#signal = signal;
  }

  /**
   * Queues a report. It never throws, because a bad number such as 0 / 0 should not fail the call.
   * @type {import("./call.js").Context["progress"]}
   */
  report(progress, total, text) {
    if (this.#signal.aborted || !Number.isFinite(progress) || progress <= this.#highest) return;
    this.#highest = progress;
    // When the tool outruns the network, the newest report replaces the one before it.
    if (this.#waiting.length === MAX_WAITING) this.#waiting.pop();
    this.#waiting.push({
      progress,
      total: Number.isFinite(total) ? total : undefined,
      message: typeof text === "string" ? clip(text) : undefined,
    });
    this.#sending ??= this.#drain();
  }

  /** Waits until the reports so far are sent, one of them fails, or the signal aborts. */
  async flush() {
    if (!this.#sending || this.#signal.aborted) return;
    const flushed = new AbortController();
    this.#flushing++;
    await new Promise((resolve) => {
      this.#sending?.then(resolve);
      this.#signal.addEventListener("abort", resolve, { signal: flushed.signal });
    });
    this.#flushing--;
    flushed.abort();
  }

  async #drain() {
    do {
      const report = this.#waiting.shift();
      const outgoing = message("command:progress", { commandId: this.#commandId, ...report });
      try {
        await this.#send(outgoing, 0);
      } catch {
        // On a bad connection, stale reports must not delay the newest one, or the result that a flush precedes.
        this.#waiting = this.#flushing ? [] : this.#waiting.slice(-1);
      }
    } while (this.#waiting.length > 0 && !this.#signal.aborted);
    this.#sending = undefined;
  }
}

/**
 * Truncates text to MESSAGE_BYTES of UTF-8, without splitting a character.
 * @param {string} text
 */
function clip(text) {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(MESSAGE_BYTES)).read);
}
