// Answers commands on PeerJS data connections, as a ShadowClaw tab does.
const options = new URLSearchParams(location.search);
const peer = new window.Peer(options.get("id"), {
  host: "127.0.0.1",
  port: options.get("port"),
  secure: false,
  config: { iceServers: [] },
});
const seen = { joined: false, cards: [], calls: [], cancels: 0 };
const newest = new Map();

const tools = {
  echo: (input) => input,
  large: () => "0123456é".repeat(625_000),
  measure: ({ text }) => text.length,
  leak: () => "Authorization: Bearer abcdefghijklmnopqrstuvwxyz0123456789",
  hang: () => new Promise(() => {}),
};

const actions = {
  "read-state": () => ({ state: "idle", peer: peer.id }),
  "list-tasks": () => ({ tasks: [{ id: "t1", enabled: true, name: "Water the plants" }] }),
  "send-message": ({ text }) => ({ reply: `heard ${text}` }),
  "list-tools"() {
    const inputSchema = { type: "object", properties: { text: { type: "string" } } };
    return { tools: Object.keys(tools).map((name) => ({ name, inputSchema })) };
  },
  async "invoke-tool"({ toolName, input }) {
    seen.calls.push(toolName);
    return toolName in tools ? { result: await tools[toolName](input) } : { error: `No tool ${toolName}` };
  },
};

function serve(connection) {
  connection.on("open", () => {
    if (options.get("trusted") !== connection.peer) return connection.close();
    newest.set(connection.peer, connection);
    connection.send({ jsonrpc: "2.0", id: "card", method: "GetAgentCard" });
  });
  connection.on("data", async (message) => {
    if (options.get("trusted") !== connection.peer) return;
    if (message.id === "card") seen.cards.push(message.result.name);
    if (message.type === "command:cancel") seen.cancels++;
    if (message.type !== "command:execute") return;
    const { commandId, action, args } = message.payload;
    connection.send({ type: "typing" });
    connection.send({
      id: "stray",
      type: "command:result",
      payload: { commandId: "another", success: true, data: "wrong" },
    });
    const data = await actions[action](args);
    const payload = { commandId, action, success: !data.error, data, error: undefined };
    newest.get(connection.peer).send({ id: "r", type: "command:result", payload });
  });
}

peer.on("open", () => (seen.joined = true));
peer.on("connection", serve);
Object.assign(window, { seen, tools, dial: (id) => serve(peer.connect(id, { reliable: true })) });
