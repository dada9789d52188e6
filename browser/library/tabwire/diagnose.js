// Browsers report most failures as the same network error. This module finds the cause, and says how to fix it.

import { TabwireError, messageOf } from "./errors.js";
import { isMixedContent, localNetworkPermission } from "./network.js";

const PROBE_MS = 3000;

const PAIR_ADVICE = "Run `tabwire pair`, and open its link or give its code to connect().";

/**
 * Advice to append to an error, by code. The server's other errors include their own.
 * @type {Record<string, string>}
 */
const ADVICE = {
  unauthorized: `Check the token, or pair this browser. ${PAIR_ADVICE}`,
  client_taken: "Connect with the credential that used this id before, or with another label.",
  client_revoked: PAIR_ADVICE,
  bad_reply: "Check that the url is a Tabwire server's, with its path prefix if it has one.",
};

/**
 * @param {unknown} error
 * @param {import("./server.js").Server} server
 * @returns {Promise<TabwireError>}
 */
export async function explain(error, server) {
  if (!(error instanceof TabwireError)) return new TabwireError("internal", messageOf(error), { cause: error });
  if (error.code === "unreachable" || error.code === "timeout") {
    const [code, text] = await whyUnreachable(server, error.code === "timeout");
    return new TabwireError(code, text, { cause: error });
  }
  if (error.code === "unauthorized" && !server.token) {
    // The server's message blames the token, but this page sent none.
    const text = `${server.url} does not let this page in unless it is paired. ${PAIR_ADVICE}`;
    return new TabwireError(error.code, text, { status: error.status });
  }
  const advice = ADVICE[error.code];
  if (!advice) return error;
  return new TabwireError(error.code, `${error.message.replace(/\.?$/, ".")} ${advice}`, { status: error.status });
}

/**
 * @param {import("./server.js").Server} server
 * @param {boolean} timedOut
 * @returns {Promise<[string, string]>}
 */
async function whyUnreachable(server, timedOut) {
  const { url } = server;
  const crossOrigin = new URL(url).origin !== self.origin;
  if (crossOrigin && !timedOut && (await server.answers("no-cors", PROBE_MS))) {
    return [
      "cors",
      `${url} is up, but its CORS settings do not allow this page. ` +
        `Start the server with --cors-allow-origin ${self.origin}, or check the proxy in front of it.`,
    ];
  }

  const permission = await localNetworkPermission(url);
  const allow = "allow local network access for this page in the browser's site settings";
  if (permission === "denied") {
    const advice = isSecureContext
      ? `${allow}, and reload`
      : "serve the page over https, so that it can ask for local network access";
    return ["local_network", `The browser keeps this page from reaching ${url}: ${advice}.`];
  }
  if (isMixedContent(url) && permission === undefined) {
    return ["mixed_content", `This browser does not let an https page reach ${url}. Serve Tabwire over https.`];
  }

  let text = `Cannot reach ${url}. Check the address, and that the server is running (\`tabwire serve\`).`;
  if (isMixedContent(url)) text += " If it is on a public address, an https page needs it served over https.";
  if (permission === "prompt") text += ` If the browser asked for permission, ${allow}.`;
  return ["unreachable", text];
}
