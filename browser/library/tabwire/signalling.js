// This page's place on a PeerJS signalling server: joining it, dialling, and deciding who may dial.

import { TabwireError } from "./errors.js";
import { randomId } from "./wire.js";

/** A peer drops a connection that brings more, with no word of why. */
const MOST_BYTES = 15 * 2 ** 20;

/** @typedef {(event: string, listener: (value: any) => void) => void} Subscribe */
/** @typedef {{on: Subscribe, off: Subscribe}} Emitter */
/** @typedef {Emitter & {peer: string, open: boolean, send: (data: unknown) => unknown, close: () => void}} Connection PeerJS's DataConnection. */

export class Signalling {
  #url;
  #options;
  #onCaller;
  /** Lets the tab take its id back from a socket that the server still believes in. */
  #token = randomId(26);
  /** @type {any} PeerJS's Peer. */
  #peer;

  /**
   * @param {string} url
   * @param {import("./webrtc.js").WebRtcOptions} options
   * @param {(connection: Connection) => void} onCaller Gets the connections that trusted peers dial.
   */
  constructor(url, options, onCaller) {
    this.#url = url;
    this.#options = options;
    this.#onCaller = onCaller;
  }

  /**
   * Joins if need be, and ends the link when the server is lost.
   * @param {import("./link.js").Link} link
   * @param {number} timeoutMs
   */
  async join(link, timeoutMs) {
    if (!this.#peer || this.#peer.destroyed) this.#peer = this.#newPeer();
    else if (this.#peer.disconnected) this.#peer.reconnect();
    const peer = this.#peer;
    try {
      if (!peer.open) await opening(peer, peer, () => true, link.signal, timeoutMs);
    } catch (cause) {
      peer.disconnect();
      throw this.#whyNotJoined(/** @type {any} */ (cause));
    }
    const lost = () => link.end(new TabwireError("no_signalling", `The connection to ${this.#url} ended.`));
    peer.on("disconnected", lost);
    link.ended.then(() => peer.off("disconnected", lost));
  }

  /**
   * @param {string} id
   * @param {AbortSignal} signal
   * @param {number} timeoutMs
   * @param {string} [label]
   * @returns {Promise<Connection>}
   */
  async dial(id, signal, timeoutMs, label) {
    const connection = this.#peer.connect(id, { label, reliable: true, serialization: "binary" });
    try {
      await opening(connection, this.#peer, (error) => error.type === "peer-unavailable", signal, timeoutMs);
      return connection;
    } catch (cause) {
      connection.close();
      const cure = `Check that it is on ${this.#url}, and that it trusts ${this.#options.id} (--trusted-peer).`;
      throw new TabwireError("no_peer", `The peer ${id} did not answer. ${cure}`, { cause });
    }
  }

  leave() {
    this.#peer?.destroy();
  }

  #newPeer() {
    const { Peer, id, iceServers = [] } = this.#options;
    const { protocol, hostname, port, pathname } = new URL(this.#url);
    const secure = protocol === "https:";
    // Left to itself, PeerJS would use public STUN and TURN servers.
    const config = { iceServers };
    const peer = new Peer(id, { host: hostname, port: Number(port || (secure ? 443 : 80)), path: pathname, secure, token: this.#token, config });
    // Closed at once, a connection sends no answer, so a stranger does not learn this machine's addresses.
    peer.on("connection", (/** @type {Connection} */ c) => (this.#trusts(c.peer) ? this.#onCaller(c) : c.close()));
    peer.on("call", (/** @type {Connection} */ call) => call.close());
    return peer;
  }

  /** @param {string} id */
  #trusts(id) {
    const { trusted = [] } = this.#options;
    return trusted.some((entry) => (entry.endsWith("*") ? id.startsWith(entry.slice(0, -1)) : id === entry));
  }

  /** @param {Error & {type?: string}} cause */
  #whyNotJoined(cause) {
    if (cause.type === "unavailable-id") {
      return new TabwireError("peer_id_taken", `Another peer on ${this.#url} has the id ${this.#options.id}.`, { cause });
    }
    const cure = cause.type === "network" ? " Check that it runs with --peerjs, and allows this page's origin." : "";
    return new TabwireError("no_signalling", `Cannot join ${this.#url}: ${cause.message}${cure}`, { cause });
  }
}

/** Refuses a message that no peer would take. @param {string} text */
export function checkSize(text) {
  if (text.length * 3 > MOST_BYTES && new Blob([text]).size > MOST_BYTES) {
    throw new TabwireError("too_large", `A message over WebRTC may be ${MOST_BYTES / 2 ** 20} MB at most.`, { status: 413 });
  }
  return text;
}

/**
 * Waits for a peer or a connection to open. PeerJS reports the errors of both on the peer.
 * @param {Emitter} subject
 * @param {Emitter} peer
 * @param {(error: {type: string}) => boolean} isFatal
 * @param {AbortSignal} signal
 * @param {number} timeoutMs
 */
async function opening(subject, peer, isFatal, signal, timeoutMs) {
  signal.throwIfAborted();
  let tidy = () => {};
  await new Promise((resolve, reject) => {
    const fail = (/** @type {any} */ error) => isFatal(error) && reject(error);
    const abort = () => reject(signal.reason);
    const timer = setTimeout(() => reject(new Error("It did not answer in time.")), timeoutMs);
    subject.on("open", resolve);
    peer.on("error", fail);
    signal.addEventListener("abort", abort);
    tidy = () => {
      clearTimeout(timer);
      subject.off("open", resolve);
      peer.off("error", fail);
      signal.removeEventListener("abort", abort);
    };
  }).finally(() => tidy());
}
