// Keeps the server's copy of the tool list up to date.

import { TabwireError, hasStatus, messageOf } from "./errors.js";
import { stringify } from "./json.js";
import { backoff, sleep } from "./timing.js";

/** @typedef {import("./tools.js").Definition} Definition */

/**
 * Reports whether the server refused a catalog because of its content.
 * @param {unknown} error
 */
export function isRefusal(error) {
  return hasStatus(error, 400, 413);
}

export class Catalog {
  #options;
  /** @type {Definition[]} */
  #stored = [];
  /** The JSON of the last refused catalog. It is not sent again, because each refusal may close the socket. */
  #refused = "";
  #publishing = false;

  /**
   * @param {object} options
   * @param {() => Definition[]} options.list
   * @param {() => boolean} options.isConnected
   * @param {(tools: Definition[], failures: number) => Promise<unknown>} options.send
   * @param {(error: TabwireError) => void} options.report
   */
  constructor(options) {
    this.#options = options;
  }

  /** Returns the catalog to send: the current one or, if the server has refused that, the stored one. */
  toSend() {
    const tools = this.#options.list();
    return stringify(tools) === this.#refused ? this.#stored : tools;
  }

  /** Returns the catalog that the server has. */
  stored() {
    return this.#stored;
  }

  /**
   * Records that the server stored this catalog, as part of a client:register.
   * @param {Definition[]} tools
   */
  markStored(tools) {
    this.#stored = tools;
  }

  /** Sends the catalog if it has changed. One is in flight at a time, so that the newest arrives last. */
  async publish() {
    if (this.#publishing) return;
    this.#publishing = true;
    await undefined; // Yield once, so that consecutive registerTool calls are sent together.

    let failures = 0;
    while (this.#options.isConnected()) {
      const tools = this.toSend();
      if (stringify(tools) === stringify(this.#stored)) break;
      try {
        await this.#options.send(tools, failures);
        this.#stored = tools;
      } catch (error) {
        if (isRefusal(error)) {
          this.#refuse(tools, error);
          continue;
        }
        failures++;
        await sleep(backoff(failures));
      }
    }
    this.#publishing = false;
  }

  /** @param {Definition[]} tools @param {unknown} cause */
  #refuse(tools, cause) {
    this.#refused = stringify(tools);
    const text = `The server refused this page's tools, so callers see an older list: ${messageOf(cause)}`;
    this.#options.report(new TabwireError("catalog_refused", text, { cause }));
  }
}
