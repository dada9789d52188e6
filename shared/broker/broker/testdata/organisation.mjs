// An organisation's issuer on loopback: npm's oidc-provider, with a token exchange and an entitlement feed added.
// organisation_test.go drives it.
//
// It reads lines of JSON. The first is {binding, cert, key}, and it prints {issuer} once it listens. After that,
// {set} changes its state, and {inspect} asks about a token. Each prints {state}, with the token if it is live.

import { generateKeyPairSync, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { createInterface } from "node:readline";
import Provider, { errors } from "oidc-provider";
import { handler as issueToken } from "oidc-provider/lib/actions/grants/client_credentials.js";

const exchange = "urn:ietf:params:oauth:grant-type:token-exchange";
const print = (event) => console.log(JSON.stringify(event));
console.info = console.error; // Keep the provider's notices off stdout, which the test parses.

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const { binding, cert, key } = JSON.parse((await lines.next()).value);
const state = { hanging: false, contract: "1.3", feed: null, signIns: 0, nonceDemands: 0, revocations: 0, asked: null };

const server = cert
  ? createSecureServer({
      cert: readFileSync(cert),
      key: readFileSync(key),
      requestCert: true,
      rejectUnauthorized: false,
    })
  : createServer();
await once(server.listen(0, "127.0.0.1"), "listening");
const issuer = `${cert ? "https" : "http"}://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  clients: [
    {
      client_id: "tabwire-broker",
      client_secret: "a secret: with+odd%characters",
      grant_types: ["client_credentials", exchange],
      redirect_uris: [],
      response_types: [],
      dpop_bound_access_tokens: binding === "dpop",
      tls_client_certificate_bound_access_tokens: binding === "mtls",
    },
  ],
  cookies: { keys: [randomUUID()] },
  discovery: { mcp_entitlements_endpoint: `${issuer}/feed`, mcp_passthrough_endpoint: `${issuer}/through/` },
  ttl: { ClientCredentials: (context) => Number(context.oidc.params.requested_expires_in ?? 600) },
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    revocation: { enabled: true },
    dPoP: { enabled: binding === "dpop", nonceSecret: randomBytes(32), requireNonce: () => true },
    mTLS: {
      enabled: binding === "mtls",
      certificateBoundAccessTokens: true,
      getCertificate: (context) => context.socket.getPeerX509Certificate(),
    },
    resourceIndicators: {
      getResourceServerInfo: ({ oidc: { params } }) => ({
        audience: params.audience,
        scope: params.scope,
        accessTokenFormat: "opaque",
      }),
    },
  },
});

// The provider's own code checks the proof or the certificate, and binds the token.
provider.registerGrantType(
  exchange,
  async (context, next) => {
    const { subject_token, ...asked } = context.oidc.params;
    const subject = await provider.ClientCredentials.find(subject_token);
    if (!subject) throw new errors.InvalidRequest("subject_token is not live");
    state.asked = asked;
    await issueToken(context, next);
  },
  ["subject_token", "subject_token_type", "scope", "audience", "resource", "requested_expires_in"],
);

provider.use(async (context, next) => {
  if (context.path === "/feed") {
    const known = await provider.ClientCredentials.find(context.get("Authorization").split(" ")[1]);
    if (known) context.status = state.feed ? 200 : 500;
    else context.status = 401;
    context.body = known && state.feed ? state.feed : {};
    return;
  }
  await next();
  if (context.oidc?.route === "discovery") context.body.tabwire_broker_contract = state.contract;
  if (context.oidc?.route === "revocation" && context.status === 200) state.revocations++;
  if (context.oidc?.params?.grant_type === "client_credentials" && context.status === 200) state.signIns++;
  if (context.body?.error === "use_dpop_nonce") state.nonceDemands++;
});

const handle = provider.callback();
server.on("request", (request, response) => {
  if (!state.hanging) handle(request, response);
});

print({ issuer });
for await (const line of lines) {
  const { set, inspect } = JSON.parse(line);
  Object.assign(state, set);
  print({ state: { ...state, token: inspect && (await provider.ClientCredentials.find(inspect)) } });
}
process.exit();
