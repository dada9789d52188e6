// Runs commands that come directly from WebRTC peers, with no server in between.

import { Commands } from "./commands.js";
import { TabwireError, messageOf } from "./errors.js";
import { isObject } from "./json.js";
import { Outbox } from "./outbox.js";
import { checkSize } from "./signalling.js";
import { VERSION } from "./wire.js";

/** No clock is shared with a caller, so a command's deadline counts from its arrival. */
const DEADLINE_MS = 60 * 60_000;
const localClock = { earliest: () => Date.now(), latest: () => Date.now(), isImprecise: () => false };

/** @typedef {import("./signalling.js").Connection} Connection */
/** @typedef {(action: string) => import("./commands.js").Action | undefined} HandlerFor */

/** Keeps each peer's commands separate, so that no peer can cancel another's or receive its results. */
export class Callers {
  /** @type {Map<string, Caller>} */
  #byId = new Map();
  #handlerFor;
  #report;

  /** Lets commands start, as {@link Commands#release} does. */
  release = () => {};
  /** @type {Promise<void>} */
  #released = new Promise((resolve) => (this.release = resolve));

  /** @param {HandlerFor} handlerFor @param {(error: TabwireError) => void} report */
  constructor(handlerFor, report) {
    this.#handlerFor = handlerFor;
    this.#report = report;
  }

  /** @param {Connection} connection A connection from a trusted peer, or to a peer that this tab dialled. */
  serve(connection) {
    const caller = this.#byId.get(connection.peer) ?? new Caller(this.#handlerFor, this.#report);
    this.#byId.set(connection.peer, caller);
    this.#released.then(caller.commands.release);
    caller.add(connection);
  }

  /** @param {string} id */
  connectionTo(id) {
    return this.#byId.get(id)?.newest();
  }

  /** Aborts what is running, and starts nothing more. */
  stop() {
    for (const caller of this.#byId.values()) caller.stop();
  }
}

class Caller {
  /** @type {Connection[]} */
  #connections = [];
  #stopped = false;
  #outbox;

  /** @param {HandlerFor} handlerFor @param {(error: TabwireError) => void} report */
  constructor(handlerFor, report) {
    const send = async (/** @type {import("./wire.js").Message} */ outgoing) => this.#send(outgoing.text);
    this.#outbox = new Outbox({ send, report });
    this.commands = new Commands({
      clock: localClock,
      readClock: async () => {},
      outbox: this.#outbox,
      send,
      handlerFor,
    });
  }

  /** @param {Connection} connection */
  add(connection) {
    const opened = () => {
      this.#connections = [...this.#connections.filter(({ open }) => open), connection];
      this.#outbox.retryNow();
    };
    connection.on("data", (data) => isObject(data) && this.#receive(connection, data));
    if (connection.open) opened();
    else connection.on("open", opened);
  }

  newest() {
    return this.#connections.findLast(({ open }) => open);
  }

  stop() {
    this.#stopped = true;
    this.commands.stop();
    this.#outbox.clear();
  }

  /** @param {Connection} connection @param {Record<string, any>} data */
  #receive(connection, { id, type, method, payload }) {
    if (method === "GetAgentCard") {
      connection.send({
        jsonrpc: "2.0",
        id,
        result: { name: "Tabwire", description: "A browser tab", version: VERSION },
      });
    } else if (typeof payload?.commandId === "string") {
      this.commands.receive({ id, type, payload: { ...payload, deadline: Date.now() + DEADLINE_MS } });
    }
  }

  /**
   * Sends a message. Peers do not acknowledge, so it counts as delivered once an open connection accepts it.
   * @param {string} text
   */
  #send(text) {
    const connection = this.newest();
    if (!connection && this.#stopped) return;
    if (!connection) throw new TabwireError("ended", "The caller is not connected.");
    const envelope = JSON.parse(checkSize(text));
    try {
      connection.send(envelope);
    } catch (cause) {
      throw new TabwireError("bad_request", `PeerJS cannot pack it: ${messageOf(cause)}`, { status: 400, cause });
    }
  }
}
