// The login. Its tokens are in this module's memory and nowhere else, because cookies on localhost reach every port.

import { RequestError, hasStatus, jsonOf, request } from "./http.js";

const CLIENT_ID = "tabwire-console";

/** @typedef {{access_token: string, refresh_token?: string}} Tokens */

/** @type {Tokens | undefined} */
let tokens;
/** @type {Promise<void> | undefined} */
let renewal;

/** Fires "ended" when the server no longer accepts the login. */
export const session = new EventTarget();

export const isLoggedIn = () => Boolean(tokens);

/** A server with an outside issuer has none, and issues no tokens. */
export function hasPassword() {
  return request("GET", ".well-known/oauth-authorization-server").then(
    () => true,
    (error) => !hasStatus(error, 404),
  );
}

/** @param {{password: string} | {code: string}} proof */
export async function logIn(proof) {
  const next = await jsonOf(request("POST", "oauth/console", { body: proof }));
  logOut().catch(() => {}); // An earlier login that cannot be revoked is forgotten, and expires.
  tokens = next;
}

/** @param {string} token */
export async function useControlToken(token) {
  await request("GET", "api/settings", { headers: bearing(token) });
  tokens = { access_token: token };
}

/** Forgets the tokens at once, and revokes them even if the page is closing. */
export async function logOut() {
  const token = tokens?.refresh_token;
  tokens = undefined;
  if (token) await request("POST", "oauth/revoke", { body: new URLSearchParams({ client_id: CLIENT_ID, token }), keepalive: true });
}

/** The id of the OAuth grant behind this login. @returns {string | undefined} */
export function ownGrantId() {
  if (!tokens?.refresh_token) return undefined;
  return JSON.parse(atob(tokens.access_token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"))).sid;
}

/** @param {string} token */
const bearing = (token) => ({ Authorization: `Bearer ${token}` });

/** Makes a request as the owner. A 401 means that nothing was done, so it is safe to repeat. @type {typeof request} */
export async function authorized(method, path, options = {}) {
  /** @param {Tokens | undefined} held */
  const attempt = async (held) => {
    if (!held) throw new RequestError(401, "You are logged out.");
    return request(method, path, { ...options, headers: { ...options.headers, ...bearing(held.access_token) } });
  };
  const used = tokens;
  try {
    return await attempt(used);
  } catch (error) {
    if (!used || !hasStatus(error, 401)) throw error;
    if (used === tokens) await (renewal ??= renew(used).finally(() => (renewal = undefined)));
    return attempt(tokens);
  }
}

/** @param {Tokens} old */
async function renew(old) {
  let next;
  try {
    const form = { client_id: CLIENT_ID, grant_type: "refresh_token", refresh_token: old.refresh_token ?? "" };
    next = await jsonOf(request("POST", "oauth/token", { body: new URLSearchParams(form) }));
  } catch (error) {
    if (!hasStatus(error, 400, 401, 404)) throw error; // An outage does not end a login.
  }
  if (tokens !== old) return; // The person logged out meanwhile.
  tokens = next;
  if (!next) session.dispatchEvent(new Event("ended"));
}
