// Runs each command at most once, and never starts one after its deadline or its cancel.

import { Call } from "./call.js";
import { messageOf } from "./errors.js";
import { MAX_TIMER_MS, sleep } from "./timing.js";
import { BACKUP_ACTIONS } from "./wire.js";

/** How long a command's id is remembered after its deadline, to recognise a duplicate that was already in transit. */
const REMEMBER_MS = 10_000;
const NO_BACKUPS = "This page does not offer its files. It can opt in with connect({ backups: true }).";

/**
 * @callback Action
 * @param {any} args
 * @param {import("./call.js").Context} context
 * @param {() => void} assertMayStart Throws if the command has expired or was cancelled. An action that awaits anything
 *   before it runs page code must call this, because the page may have been frozen meanwhile.
 * @returns {unknown}
 */

/** @typedef {{commandId: string, action: string, args: any, deadline: number}} Command */
/** @typedef {Omit<import("./wire.js").Result, "commandId">} Outcome */

/** @type {Outcome} */
const EXPIRED = { success: false, notStarted: "expired", error: "The deadline passed before the tab could start." };
/** @type {Outcome} */
const CANCELLED = { success: false, notStarted: "cancelled", error: "The command was cancelled before it started." };

export class Commands {
  #options;
  /** @type {Map<string, AbortController>} Commands that are not yet answered and acknowledged. */
  #active = new Map();
  /** @type {Map<string, number>} The deadlines of finished commands, by id. */
  #finished = new Map();
  /** @type {Map<string, Call>} The commands that the page is running. */
  #calls = new Map();
  #lastSweep = 0;
  #stopped = false;
  /** @type {Promise<void> | undefined} */
  #clockRequest;

  /** Lets commands start. Until then they are held, because the page has had no chance to add its handlers. */
  release = () => {};
  /** @type {Promise<void>} */
  #released = new Promise((resolve) => (this.release = resolve));

  /**
   * @param {object} options
   * @param {Pick<import("./clock.js").ServerClock, "earliest" | "latest" | "isImprecise">} options.clock
   * @param {() => Promise<void>} options.readClock Asks the server for its time.
   * @param {(action: string) => Action | undefined} options.handlerFor
   * @param {import("./outbox.js").Outbox} options.outbox
   * @param {import("./call.js").Send} options.send
   */
  constructor(options) {
    this.#options = options;
  }

  /**
   * Handles a message from the server. Returns false for a duplicate or an irrelevant one.
   * @param {import("./wire.js").Envelope} envelope
   */
  receive({ type, payload }) {
    if (type === "command:answer") return this.#calls.get(payload.commandId)?.answer(payload) ?? false;
    if (type !== "command:execute" && type !== "command:cancel") return false;
    const known = this.#active.has(payload.commandId) || this.#finished.has(payload.commandId);
    // A cancel can come for a command that never arrived. It is answered and remembered like any other.
    if (!known) void this.#process(payload);
    if (type === "command:cancel") {
      this.#active.get(payload.commandId)?.abort(new DOMException("The caller cancelled the command.", "AbortError"));
    }
    return !known;
  }

  /** Aborts what is running, and starts nothing more. */
  stop() {
    this.#stopped = true;
    this.release();
    for (const controller of this.#active.values()) {
      controller.abort(new DOMException("The tab was closed.", "AbortError"));
    }
  }

  /** @param {Command} command */
  async #process(command) {
    const { clock, outbox } = this.#options;
    const { commandId, deadline } = command;
    const controller = new AbortController();
    this.#active.set(commandId, controller);

    await this.#released;
    // If the deadline lies between the clock's bounds, a guess could run an expired command or refuse a valid one.
    const undecided = () => clock.isImprecise() && clock.earliest() < deadline && deadline <= clock.latest();
    while (undecided() && !controller.signal.aborted && !this.#stopped) await this.#readClock();

    const outcome = await this.#run(command, controller);
    await outbox.deliver({ commandId, ...outcome }, deadline - clock.latest());
    this.#active.delete(commandId);
    this.#finished.set(commandId, deadline);
    this.#sweep();
  }

  /**
   * @param {Command} command
   * @param {AbortController} controller
   * @returns {Promise<Outcome>}
   */
  async #run(command, controller) {
    const { commandId, action, args, deadline } = command;
    const { clock, handlerFor, send } = this.#options;
    const { signal } = controller;
    const assertMayStart = () => {
      if (signal.aborted || this.#stopped) throw signal.reason?.name === "TimeoutError" ? EXPIRED : CANCELLED;
      if (clock.latest() >= deadline) throw EXPIRED;
    };

    const call = new Call(command, signal, send);
    this.#calls.set(commandId, call);
    let timer = 0;
    try {
      assertMayStart();
      const handler = handlerFor(action);
      if (!handler && BACKUP_ACTIONS.includes(action)) throw new Error(NO_BACKUPS);
      if (!handler) throw new Error(`Unknown action: ${action}`);
      const expire = () => controller.abort(new DOMException("The command's deadline passed.", "TimeoutError"));
      timer = setTimeout(expire, Math.min(deadline - clock.earliest(), MAX_TIMER_MS));
      return { success: true, data: await handler(args ?? {}, call.context, assertMayStart) };
    } catch (error) {
      if (error === EXPIRED || error === CANCELLED) return /** @type {Outcome} */ (error);
      return { success: false, error: messageOf(error) };
    } finally {
      await call.finish();
      clearTimeout(timer);
      this.#calls.delete(commandId);
    }
  }

  /** Asks the server for its time. All waiting commands share one request. */
  #readClock() {
    this.#clockRequest ??= this.#options
      .readClock()
      .catch(() => sleep(250))
      .finally(() => (this.#clockRequest = undefined));
    return this.#clockRequest;
  }

  /** Forgets finished commands whose deadline is long past. */
  #sweep() {
    if (performance.now() - this.#lastSweep < REMEMBER_MS) return;
    this.#lastSweep = performance.now();
    const past = this.#options.clock.earliest() - REMEMBER_MS;
    for (const [commandId, deadline] of this.#finished) {
      if (deadline < past) this.#finished.delete(commandId);
    }
  }
}
