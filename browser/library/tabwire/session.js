// A session is this page's presence under one client id and one loadId, over as many links as it takes.

import { isRefusal } from "./catalog.js";
import { now } from "./clock.js";
import { TabwireError, hasCode, isDenial } from "./errors.js";
import { claimClientId } from "./identity.js";
import { SocketLink } from "./socket.js";
import { SseLink, takeStreamSeat } from "./sse.js";
import { backoff, patience, sleep } from "./timing.js";
import { message, randomId } from "./wire.js";

const HEARTBEAT_MS = 10_000;
const PENDING_MS = 2000;
/** A link that ends sooner than this counts as a failure, so that a server that hangs up at once is not hammered. */
const HEALTHY_MS = 1000;

/** @typedef {"sse" | "websocket" | "webrtc"} Transport */
/** @typedef {SseLink | SocketLink | ReturnType<import("./webrtc.js").WebRtc["newLink"]>} AnyLink */

/**
 * @typedef {object} SessionOptions
 * @property {import("./server.js").Server} server
 * @property {string} label
 * @property {string} device
 * @property {Transport} transport
 * @property {import("./webrtc.js").WebRtc} [webrtc] Is there with that transport, which never falls back on HTTP.
 * @property {import("./clock.js").ServerClock} clock
 * @property {import("./catalog.js").Catalog} catalog
 * @property {() => object} describe Gives the page's part of a register.
 * @property {import("./link.js").LinkOptions["onMessage"]} onMessage
 * @property {(state: "connected" | "pending" | "reconnecting", reason?: unknown) => void} onState
 */

export class Session {
  clientId = "";
  #loadId = randomId(20);
  #options;
  #life = new AbortController();
  #claims = new AbortController();
  #pause = new AbortController();
  /** @type {AnyLink | undefined} */
  #link;
  #open = false;
  #pending = false;
  #lastBeat = 0;

  /** @param {SessionOptions} options */
  constructor(options) {
    this.#options = options;
    this.transport = options.transport;
  }

  /** Takes a client id, and settles on a transport. */
  async claim() {
    const { server, label, device, webrtc } = this.#options;
    this.clientId = webrtc?.clientId ?? (await claimClientId({ url: server.url, label, device }, this.#claims.signal));
    if (this.transport === "sse" && !(await takeStreamSeat(server.url, this.#claims.signal))) this.transport = "websocket";
  }

  /**
   * Makes one attempt to connect.
   * @param {number} timeoutMs
   * @returns {Promise<void>}
   */
  async connect(timeoutMs, tools = this.#options.catalog.offer(), transport = this.transport) {
    try {
      await this.#openLink(tools, timeoutMs, transport);
    } catch (error) {
      if (isRefusal(error) && tools.length > 0) {
        // Once connected the catalog is sent by itself, and a refusal then is reported to the page.
        const older = this.#options.catalog.known();
        return this.connect(timeoutMs, tools === older ? [] : older, transport);
      }
      // If the socket was our idea, a crowded pool is better than no connection.
      if (hasCode(error, "no_websocket") && this.#options.transport === "sse") return this.connect(timeoutMs, tools, "sse");
      throw error;
    }
  }

  /** Reconnects until the session is stopped. Rejects if the server shuts this tab out. */
  async maintain() {
    const { signal } = this.#life;
    const wake = () => this.#pause.abort();
    // Hidden tabs get slow timers, so these events cut a pause short.
    addEventListener("online", wake, { signal });
    document.addEventListener("visibilitychange", wake, { signal });
    document.addEventListener("resume", wake, { signal });
    // A stream that was open while Chromium froze the page can stay mute afterwards.
    document.addEventListener("resume", () => this.#link?.end(), { signal });
    const ticker = setInterval(() => this.#beat(), 1000);
    signal.addEventListener("abort", () => clearInterval(ticker));

    for (let failures = 0; !signal.aborted; ) {
      let reason;
      try {
        if (!this.#open) await this.connect(patience(failures));
        const opened = performance.now();
        reason = await this.#link?.ended;
        failures = performance.now() - opened > HEALTHY_MS ? 0 : failures + 1;
      } catch (error) {
        if (isDenial(error) && !signal.aborted) throw error;
        reason = error;
        failures++;
      }
      if (signal.aborted) return;
      this.#open = false;
      this.#options.onState("reconnecting", reason);

      this.#pause = new AbortController();
      if (hasCode(reason, "timeout", "buffering")) await this.#options.server.dropStalledConnections();
      if (failures > 0) await sleep(backoff(failures), this.#pause.signal);
    }
  }

  /**
   * Sends a message and waits until the server has stored it.
   * @param {import("./wire.js").Message} outgoing
   * @param {number} [failures] How often this message has failed before.
   */
  async send(outgoing, failures = 0) {
    const { server } = this.#options;
    const timeoutMs = patience(failures, outgoing.text.length);
    if (this.#options.webrtc) return void (await this.#currentLink().send(outgoing, timeoutMs));
    // Every other retry is a POST. It may pass where a socket does not, and its refusal cannot be lost in a reset.
    const post = !this.#open || (this.transport === "websocket" && failures % 2 === 1);
    try {
      if (this.#link && !post) await this.#link.send(outgoing, timeoutMs);
      else await server.post("messages", outgoing.text, { timeoutMs });
    } catch (error) {
      if (hasCode(error, "timeout")) await server.dropStalledConnections();
      throw error;
    }
  }

  /** Registers again, which gives a fresh reading of the clock and of this tab's approval. */
  async refresh() {
    const link = this.#currentLink();
    await this.#register(link, this.#options.catalog.known(), patience(0));
    if (!link.signal.aborted) this.#announce();
  }

  /** Disconnects, and tells the server that this client is offline. */
  async unregister() {
    const farewells = [this.#farewell("client:leave"), this.#farewell("client:unregister")];
    if (this.#options.webrtc) return void (await this.#sendLast(farewells));
    this.#disconnect();
    try {
      for (const farewell of farewells) await this.send(farewell);
    } catch {
      // The server finds out when the stream ends.
    }
  }

  /**
   * Stops as the page goes away, and tells the server at once that no more answers will come. Open locks and streams
   * would bar the back/forward cache.
   * @param {import("./wire.js").Message[]} results The last ones.
   */
  leave(results) {
    const { server, webrtc } = this.#options;
    const parting = [...results, this.#farewell("client:leave")];
    if (webrtc) void this.#sendLast(parting);
    this.stop();
    if (webrtc) return;
    for (const { text } of parting) server.post("messages", text, { timeoutMs: patience(0), keepalive: true }).catch(() => {});
  }

  /** Disconnects, and leaves the client id to other tabs. */
  stop() {
    this.#disconnect();
    this.#claims.abort();
    this.#options.webrtc?.leave();
  }

  /** @param {string} type */
  #farewell(type) {
    return message(type, { clientId: this.clientId, loadId: this.#loadId });
  }

  /**
   * Stops reconnecting, and sends messages together over the link, since the first of them may end it.
   * @param {import("./wire.js").Message[]} messages
   */
  #sendLast(messages) {
    this.#life.abort();
    return Promise.allSettled(messages.map((outgoing) => this.send(outgoing)));
  }

  /** Ends the link for good. Messages can still be sent. */
  #disconnect() {
    this.#open = false;
    this.#life.abort();
    this.#pause.abort();
    this.#link?.end();
  }

  #currentLink() {
    if (!this.#link || !this.#open) throw new TabwireError("ended", "The connection to the server ended.");
    return this.#link;
  }

  /** @param {import("./tools.js").Definition[]} tools @param {number} timeoutMs @param {Transport} transport */
  async #openLink(tools, timeoutMs, transport) {
    this.#life.signal.throwIfAborted();
    const { server, onMessage, webrtc } = this.#options;
    const options = { server, onMessage, clientId: this.clientId, loadId: this.#loadId, onActivity: () => this.#beat() };
    const link = (this.#link = webrtc?.newLink(options) ?? (transport === "sse" ? new SseLink(options) : new SocketLink(options)));
    try {
      await link.open(() => this.#register(link, tools, timeoutMs), timeoutMs);
      link.signal.throwIfAborted();
    } catch (error) {
      link.end(error);
      throw error;
    }
    this.transport = transport;
    this.#open = true;
    this.#lastBeat = performance.now();
    this.#announce();
  }

  /**
   * @param {AnyLink} link
   * @param {import("./tools.js").Definition[]} tools
   * @param {number} timeoutMs
   */
  async #register(link, tools, timeoutMs) {
    const { clock, catalog, describe, server, webrtc } = this.#options;
    const transport = webrtc ? "webrtc" : link instanceof SseLink ? "sse" : "websocket";
    const payload = { ...describe(), clientId: this.clientId, loadId: this.#loadId, peerId: webrtc?.peerId, transport, tools };
    const register = message("client:register", payload);
    const asked = now();
    /** @type {import("./wire.js").Registered | undefined} */
    const reply = await link.send(register, timeoutMs + register.text.length / 100);
    if (typeof reply?.serverTime !== "number") {
      throw new TabwireError("bad_reply", `${server.url} did not acknowledge the register.`);
    }
    clock.observe(reply.serverTime, asked);
    catalog.stored(tools);
    this.#pending = reply.status === "pending";
  }

  #announce() {
    this.#options.onState(this.#pending ? "pending" : "connected");
  }

  /** Sends a heartbeat if one is due. Pings call this too, because they arrive on time in a hidden tab. */
  #beat() {
    const link = this.#link;
    if (!this.#open || performance.now() - this.#lastBeat < (this.#pending ? PENDING_MS : HEARTBEAT_MS)) return;
    this.#lastBeat = performance.now();
    const sent =
      this.#pending || this.#options.clock.isVague()
        ? this.refresh()
        : this.send(message("client:heartbeat", { clientId: this.clientId }));
    sent.catch((error) => {
      // The register of the next link decides whether this is final.
      if (isDenial(error)) link?.end(error);
    });
  }
}
