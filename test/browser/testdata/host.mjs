// An MCP host on the official TypeScript client. The Go tests drive it with lines of JSON.
//
// The first line is {modern, url, token} or {modern, command, args, env}. Later lines are {call, arguments}, {answer}
// or {cancel}. It prints {connected}, {progress}, {question}, {result} and {error}.

import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const print = (event) => console.log(JSON.stringify(event));

let client;
let answer;
let controller;

async function connect({ modern, url, token, ...program }) {
  const versionNegotiation = modern ? { mode: "auto" } : undefined;
  client = new Client(
    { name: "test", version: "1" },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation },
  );
  client.setRequestHandler("elicitation/create", ({ params }) => {
    print({ question: params });
    return new Promise((resolve) => (answer = resolve));
  });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  const transport = url
    ? new StreamableHTTPClientTransport(new URL(url), { requestInit })
    : new StdioClientTransport(program);
  await client.connect(transport);
  const { tools } = await client.listTools();
  print({ connected: { version: client.getNegotiatedProtocolVersion(), tools } });
}

function call(params) {
  controller = new AbortController();
  // The client makes up a report of its own, with no total, for each round of questions.
  const onprogress = (progress) => progress.total && print({ progress });
  client.callTool(params, { signal: controller.signal, onprogress }).then(
    (result) => print({ result }),
    (error) => print({ error: String(error) }),
  );
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if (!client) await connect(request);
  else if (request.call) call({ name: request.call, arguments: request.arguments });
  else if (request.answer) answer(request.answer);
  else if (request.cancel) controller.abort();
}
await client?.close();
