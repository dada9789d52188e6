// An independent authorization server on loopback, built on npm's oidc-provider. outside_test.go drives it.
//
// It gives the client "robot" (secret "secret") JWT access tokens for any resource, and prints {issuer} once it
// listens. It then reads lines of JSON: {rotate} replaces its key and prints {rotated}, and {count} prints {fetches},
// the number of times that its keys were fetched.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import Provider from "oidc-provider";

const print = (event) => console.log(JSON.stringify(event));
console.info = console.error; // Keep the provider's notices off stdout, which the test parses.

let handle;
let fetches = 0;

const server = createServer((request, response) => {
  if (request.url === "/jwks") fetches++;
  handle(request, response);
});
await once(server.listen(0, "127.0.0.1"), "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

// A provider's keys are fixed, so a new key takes a new provider.
function useNewKey() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const kid = randomUUID();
  handle = new Provider(issuer, {
    jwks: { keys: [{ ...privateKey.export({ format: "jwk" }), kid }] },
    clients: [
      {
        client_id: "robot",
        client_secret: "secret",
        grant_types: ["client_credentials"],
        redirect_uris: [],
        response_types: [],
      },
    ],
    cookies: { keys: [randomUUID()] },
    ttl: { ClientCredentials: 600 },
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: () => ({ scope: "tabs:read tabs:call admin", accessTokenFormat: "jwt" }),
      },
    },
  }).callback();
  return kid;
}

useNewKey();
print({ issuer });
for await (const line of createInterface({ input: process.stdin })) {
  print(JSON.parse(line).rotate ? { rotated: useNewKey() } : { fetches });
}
process.exit();
