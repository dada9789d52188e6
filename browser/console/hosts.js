// The Hosts view: what to paste into each MCP host. The server generates the text, which includes its public URL.

import { get } from "./api.js";
import { h, patch } from "./dom.js";
import { live } from "./live.js";
import { card, copyable, heading, region } from "./widgets.js";

/** @type {import("./main.js").View} */
export function hostsView(signal) {
  const list = region("hosts-list");
  /** @param {{url: string, hosts: import("./api.js").Host[]}} reply */
  function show({ url, hosts }) {
    const how = "Give it this URL, exactly. It opens a login page, where you choose what it may do.";
    patch(list, card("Any host", step({ how, text: url })), h("div", { class: "columns" }, hosts.map(hostCard)));
  }
  live(signal, () => get("api/mcp/hosts"), show, 60_000);
  return [heading("Connect a host", "Let an AI agent use your tabs, over MCP."), list];
}

/** @param {import("./api.js").Host} host */
function hostCard({ title, http, stdio }) {
  return card(title, http && step(http), stdio && step(stdio, http ? "Or through the CLI. " : ""));
}

/** @param {import("./api.js").Paste} paste Its text is empty if the host cannot reach this server. */
const step = ({ how, text }, lead = "") =>
  h("div", { class: "field" }, h("small", {}, lead + how), text && copyable(text));
