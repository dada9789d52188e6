// Keeps the server's copy of the tool list up to date.

import { TabwireError, hasStatus, messageOf } from "./errors.js";
import { stringify } from "./json.js";
import { backoff, sleep } from "./timing.js";

/** @typedef {import("./tools.js").Definition} Definition */

/** Reports whether the server turned a catalog down for what is in it. @param {unknown} error */
export function isRefusal(error) {
  return hasStatus(error, 400, 413);
}

export class Catalog {
  #options;
  /** @type {Definition[]} */
  #stored = [];
  /** The text of the last catalog that was refused. Sending it again could cost a socket each time. */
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

  /** The newest catalog that the server may take. */
  offer() {
    const tools = this.#options.list();
    return stringify(tools) === this.#refused ? this.#stored : tools;
  }

  /** The catalog that the server has. */
  known() {
    return this.#stored;
  }

  /** Notes that a register carried this catalog. @param {Definition[]} tools */
  stored(tools) {
    this.#stored = tools;
  }

  /** Sends the catalog if it has changed. One is in flight at a time, so that the newest arrives last. */
  async publish() {
    if (this.#publishing) return;
    this.#publishing = true;
    await undefined; // Lets a run of registerTool calls finish first.

    for (let failures = 0; this.#options.isConnected(); ) {
      const tools = this.offer();
      if (stringify(tools) === stringify(this.#stored)) break;
      try {
        await this.#options.send(tools, failures);
        this.#stored = tools;
      } catch (error) {
        if (isRefusal(error)) this.#refuse(tools, error);
        else await sleep(backoff(++failures));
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
