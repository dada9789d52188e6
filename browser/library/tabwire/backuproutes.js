// The client for the server's backup routes. They are all idempotent, so temporary failures are retried.

import { base64 } from "./base64.js";
import { TabwireError, hasCode, hasStatus } from "./errors.js";
import { backoff, replyTimeoutMs, sleep } from "./timing.js";

/** A part of this size fits a Lambda's request in base64. */
export const PART_BYTES = 2 * 1024 * 1024;
/** With backoff, this many tries take about a minute, which outlasts a restart of the server. */
const MAX_TRIES = 30;

/** @typedef {{clientId: string, backupId: string}} BackupRef */
/** @typedef {{path: string, size: number, folder?: boolean, sha256?: string}} StoredFile */

export class BackupRoutes {
  #server;
  #signal;
  #token;

  /**
   * @param {import("./server.js").Server} server
   * @param {AbortSignal} signal
   * @param {string} [token] The token that came with a command. It replaces the tab's own.
   */
  constructor(server, signal, token) {
    this.#server = server;
    this.#signal = signal;
    this.#token = token;
  }

  /**
   * @param {BackupRef} backup
   * @param {string} path
   * @param {{offset: number, size: number, bytes: Uint8Array}} part
   */
  uploadPart(backup, path, { offset, size, bytes }) {
    return this.#post("upload", { ...backup, path, offset, size, encoding: "base64", content: base64(bytes) });
  }

  /** @param {BackupRef} backup @param {string} path */
  uploadFolder(backup, path) {
    return this.#post("upload", { ...backup, path, folder: true });
  }

  /**
   * @param {BackupRef} backup
   * @param {object} manifest
   * @returns {Promise<{fileCount: number, totalBytes: number}>}
   */
  complete(backup, manifest) {
    return this.#post("complete", { ...backup, manifest });
  }

  /** @param {BackupRef} backup */
  async contents({ backupId, clientId }) {
    /** @type {StoredFile[]} */
    const files = [];
    let after = "";
    do {
      const route = `${encodeURIComponent(backupId)}?${new URLSearchParams({ clientId, after })}`;
      const page = await this.#request(route, {}, 0, (response) => response.json());
      files.push(...page.files);
      after = page.next;
    } while (after);
    return files;
  }

  /**
   * @param {BackupRef} backup
   * @param {string} path
   * @param {number} offset
   * @param {number} length
   */
  async downloadPart({ backupId, clientId }, path, offset, length) {
    const route = `${encodeURIComponent(backupId)}/file?${new URLSearchParams({ clientId, path })}`;
    const headers = { range: `bytes=${offset}-${offset + length - 1}` };
    const part = await this.#request(route, { headers }, length, (response) => response.arrayBuffer());
    if (part.byteLength !== length) {
      throw new TabwireError("bad_reply", `the server sent ${part.byteLength} bytes in place of ${length}.`);
    }
    return part;
  }

  /** @param {string} route @param {object} fields */
  #post(route, fields) {
    const body = JSON.stringify(fields);
    return this.#request(route, { method: "POST", body }, body.length, (response) => response.json());
  }

  /**
   * @template T
   * @param {string} route The path under /api/backup/.
   * @param {RequestInit} init
   * @param {number} size The bytes to be transferred, which lengthen the timeout.
   * @param {(response: Response) => Promise<T>} read
   */
  async #request(route, init, size, read) {
    for (let failures = 0; ; failures++) {
      this.#signal.throwIfAborted();
      const timeoutMs = Math.ceil(replyTimeoutMs(failures, size));
      const signal = AbortSignal.any([this.#signal, AbortSignal.timeout(timeoutMs)]);
      /** @type {RequestInit & {token?: string}} */
      const options = { ...init, signal, token: this.#token, cache: "no-store" };
      try {
        const response = await this.#server.request(`api/backup/${route}`, options);
        return await read(response);
      } catch (error) {
        if (!isTemporary(error) || failures + 1 >= MAX_TRIES) throw error;
        await sleep(backoff(failures), this.#signal);
      }
    }
  }
}

/**
 * Reports whether a retry may succeed.
 * @param {unknown} error
 */
function isTemporary(error) {
  if (!(error instanceof TabwireError)) return true; // The reply's body was cut off.
  return hasCode(error, "unreachable") || hasStatus(error, 408, 429, 500, 502, 503, 504);
}
