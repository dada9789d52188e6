// Requests to the server that served this page, under whatever name and path prefix.

import { parse, stringify } from "../tabwire/json.js";

const root = new URL("..", import.meta.url);

/** A failed request. Its status is 0 if the server did not answer. */
export class RequestError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   * @param {{commandId?: string}} [details]
   */
  constructor(status, message, details = {}) {
    super(message);
    this.status = status;
    this.commandId = details.commandId;
  }
}

/**
 * @typedef {object} Options
 * @property {Record<string, string | number | undefined>} [query] Empty values are left out.
 * @property {object} [body] Sent as JSON, unless it is a URLSearchParams.
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {boolean} [keepalive]
 */

/**
 * Returns the response if it is successful, and otherwise throws a RequestError.
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 */
export async function request(method, path, { query = {}, body, headers, ...rest } = {}) {
  const url = new URL(path, root);
  for (const [name, value] of Object.entries(query)) {
    if (value) url.searchParams.set(name, String(value));
  }
  const content =
    !body || body instanceof URLSearchParams ? body : new Blob([stringify(body)], { type: "application/json" });
  const response = await fetch(url, { method, headers, body: content, ...rest }).catch(() => {
    throw new RequestError(0, "The server cannot be reached.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  const message = problem.error_description ?? problem.error ?? `The server answered ${response.status}.`;
  throw new RequestError(response.status, message, problem);
}

/** @param {Promise<Response>} reply */
export async function jsonOf(reply) {
  return parse(await (await reply).text());
}

/** @param {unknown} error @param {number[]} statuses */
export const hasStatus = (error, ...statuses) => error instanceof RequestError && statuses.includes(error.status);

/**
 * Turns a 404 into undefined.
 * @template T
 * @param {Promise<T>} reply
 */
export const unlessMissing = (reply) =>
  reply.catch((error) => (hasStatus(error, 404) ? undefined : Promise.reject(error)));

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
