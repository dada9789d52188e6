// An MCP host that knows only a URL, and leaves logging in to the official TypeScript client. oauth_test.go has the
// other end.
//
// It reads lines of JSON: {modern, url, redirect}, which prints {login}; {callback}, the URL that the browser came
// back to, which prints {connected}; and {call, arguments}, which prints {result}. A failure prints {error}.

import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const print = (event) => console.log(JSON.stringify(event));

const saved = { state: randomUUID() };
let settings;
let client;
let transport;

const authProvider = {
  get redirectUrl() {
    return settings.redirect;
  },
  get clientMetadata() {
    return {
      client_name: "TypeScript host",
      redirect_uris: [settings.redirect],
      grant_types: ["authorization_code", "refresh_token"],
      token_endpoint_auth_method: "none",
    };
  },
  state: () => saved.state,
  clientInformation: () => saved.client,
  saveClientInformation: (value) => (saved.client = value),
  tokens: () => saved.tokens,
  saveTokens: (value) => (saved.tokens = value),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (value) => (saved.verifier = value),
  discoveryState: () => saved.discovery,
  saveDiscoveryState: (value) => (saved.discovery = value),
  redirectToAuthorization: (url) => (saved.login = url.href),
};

function connect() {
  client = new Client({ name: "test", version: "1" }, {
    versionNegotiation: settings.modern ? { mode: "auto" } : undefined,
  });
  transport = new StreamableHTTPClientTransport(new URL(settings.url), { authProvider });
  return client.connect(transport);
}

async function begin(order) {
  settings = order;
  try {
    await connect();
  } catch (error) {
    if (error instanceof UnauthorizedError) return { login: saved.login };
    throw error;
  }
  throw new Error("the server asked for no login");
}

async function finish({ searchParams }) {
  if (searchParams.get("state") !== saved.state) throw new Error("the state did not come back");
  await transport.finishAuth(searchParams);
  await connect();
  const { tools } = await client.listTools();
  return { connected: { version: client.getNegotiatedProtocolVersion(), scope: saved.tokens.scope, tools } };
}

async function obey(order) {
  if (order.url) return begin(order);
  if (order.callback) return finish(new URL(order.callback));
  return { result: await client.callTool({ name: order.call, arguments: order.arguments }) };
}

for await (const line of createInterface({ input: process.stdin })) {
  print(await obey(JSON.parse(line)).catch((error) => ({ error: String(error) })));
}
await client?.close();
