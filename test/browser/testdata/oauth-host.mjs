// An MCP host that knows only a URL, and lets the official TypeScript client log in. oauth_test.go drives it.
//
// It reads lines of JSON, and prints {error} for any that fails:
//   {modern, url, redirect} prints {login}.
//   {callback}, the URL that the browser came back to, prints {connected}.
//   {call, arguments} prints {result}.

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
  client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: settings.modern ? { mode: "auto" } : undefined },
  );
  transport = new StreamableHTTPClientTransport(new URL(settings.url), { authProvider });
  return client.connect(transport);
}

async function begin(request) {
  settings = request;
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

async function handle(request) {
  if (request.url) return begin(request);
  if (request.callback) return finish(new URL(request.callback));
  return { result: await client.callTool({ name: request.call, arguments: request.arguments }) };
}

for await (const line of createInterface({ input: process.stdin })) {
  print(await handle(JSON.parse(line)).catch((error) => ({ error: String(error) })));
}
await client?.close();
