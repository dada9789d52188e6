// The view in which a person calls one tool.

import { stringify } from "../tabwire/json.js";
import { listClients, listTools, nameOf } from "./api.js";
import { runCommand } from "./command.js";
import { h, patch } from "./dom.js";
import { confirmed } from "./feedback.js";
import { duration } from "./format.js";
import { unlessMissing } from "./http.js";
import { live } from "./live.js";
import { resultOf } from "./result.js";
import { schemaForm } from "./schemaform.js";
import { badge, card, empty, field, heading, notice, option, region } from "./widgets.js";

/** Someone is watching, and can cancel. */
const TIMEOUT_MS = 300_000;

/** @typedef {import("./api.js").Tool} Tool */

/** @type {import("./main.js").View} */
export function tryView(signal, params) {
  const chosen = { tab: params.get("tab") ?? "", tool: params.get("tool") ?? "" };
  const tabs = h("select", { id: "tab" });
  const tools = h("select", { id: "tool" });
  tabs.onchange = () => choose(tabs.value, "");
  tools.onchange = () => choose(chosen.tab, tools.value);
  const pickers = h("div", { class: "filters", hidden: true }, field("Tab", tabs), field("Tool", tools));
  const [lack, editor] = [region("lack"), h("div", { class: "stack" })];
  const result = h("div", { id: "result", class: "stack" }, h("p", { class: "muted" }, "Run a tool, and what it returns is shown here."));
  const run = runner(result, signal);
  let edited = "";
  let asked = "";

  /** @param {string} tab @param {string} tool */
  function choose(tab, tool) {
    Object.assign(chosen, { tab, tool });
    history.replaceState(null, "", `#try?${new URLSearchParams(chosen)}`);
    editor.inert = true; // Its form is still that of the last choice.
    void refresh();
  }

  async function load() {
    const clients = await listClients();
    const clientId = (chosen.tab ||= clients[0]?.clientId ?? "");
    // A tab that does not announce its changes is asked once, when it is chosen.
    const stored = asked === clientId ? "true" : undefined;
    const catalogs = clientId ? await unlessMissing(listTools({ clientId, stored })) : undefined;
    asked = clientId;
    return { clients, offered: catalogs?.get(clientId) ?? [] };
  }

  /** @param {Awaited<ReturnType<load>>} data */
  function show({ clients, offered }) {
    const isHere = clients.some(({ clientId }) => clientId === chosen.tab);
    const tool = offered.find(({ name }) => name === chosen.tool) ?? offered[0];
    chosen.tool = tool?.name ?? chosen.tool;
    patch(tabs, !isHere && option(chosen.tab), clients.map((client) => option(client.clientId, labelAmong(clients, client))));
    patch(tools, offered.map(({ name }) => option(name)));
    [tabs.value, tools.value, pickers.hidden, editor.inert] = [chosen.tab, chosen.tool, !chosen.tab, false];

    if (!chosen.tab) patch(lack, empty("No tab is connected", "Pair a page, and its tools appear here.", h("a", { href: "#tabs" }, "Go to Tabs")));
    else if (!isHere) patch(lack, notice("warn", "This tab is not connected. Open its page again, or choose another."));
    else patch(lack, !tool && empty("This tab has no tools", "Its page adds one with tab.registerTool()."));

    const definition = stringify([chosen.tab, tool]);
    if (definition !== edited) editor.replaceChildren(tool ? toolForm(chosen.tab, tool, run) : ""); // Otherwise what was typed stays.
    edited = definition;
  }

  const refresh = live(signal, load, show);
  return [
    heading("Try a tool", "Call one as an agent would. It really runs, in the tab."),
    h("div", { class: "columns try" }, h("section", { class: "card", "aria-label": "The call" }, pickers, lack, editor), card("Result", result)),
  ];
}

/** @param {import("./api.js").Client[]} all @param {import("./api.js").Client} client */
function labelAmong(all, client) {
  const isShared = all.length > 50 || all.some((other) => other !== client && nameOf(other) === nameOf(client));
  return isShared ? `${nameOf(client)} (${client.clientId})` : nameOf(client);
}

const CAUTIONS = new Map([
  ["destructive", "The tab says that this tool can delete or overwrite things."],
  ["unannotated", "The tab does not say what this tool changes, so it counts as destructive."],
]);

/** As the broker reads annotations. @param {Tool} tool */
function effectOf({ annotations }) {
  if (annotations?.destructiveHint === true) return "destructive";
  if (annotations?.readOnlyHint === true) return "read-only";
  return annotations?.destructiveHint === false ? "not destructive" : "unannotated";
}

/** @param {string} clientId @param {Tool} tool @param {ReturnType<runner>} run */
function toolForm(clientId, tool, run) {
  const effect = effectOf(tool);
  const caution = CAUTIONS.get(effect);
  const inputs = schemaForm(tool.inputSchema);
  const button = h("button", { id: "run", class: caution ? "primary bad" : "primary" }, "Run");

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaDisabled || (caution && !(await confirmed("Run", tool.name, caution)))) return;
    button.ariaDisabled = "true";
    await run(clientId, tool.name, inputs.read());
    button.ariaDisabled = null;
  }

  return h(
    "form",
    { class: "stack", onsubmit },
    h("div", { class: "heading" }, h("h2", {}, tool.title || tool.name), badge(effect)),
    tool.description && h("p", { class: "description muted" }, tool.description),
    caution && notice("warn", caution),
    inputs.element,
    h("div", { class: "row" }, button, inputs.toggle),
  );
}

/** Only the latest call is shown. @param {HTMLElement} result @param {AbortSignal} signal */
function runner(result, signal) {
  /** @param {string} clientId @param {string} toolName @param {unknown} input */
  return async (clientId, toolName, input) => {
    const summary = h("p", { class: "row", role: "status" }, h("code", {}, toolName));
    const body = h("div", { class: "stack" });
    result.replaceChildren(summary, body);
    result.scrollIntoView({ block: "nearest" });
    const began = performance.now();
    const args = { toolName, input, timeoutMs: TIMEOUT_MS, wantsProgress: true };
    const outcome = await runCommand({ clientId, action: "invoke-tool", args, timeoutMs: TIMEOUT_MS }, body, signal);
    const { state, nodes } = resultOf(outcome);
    summary.append(badge(state), h("small", {}, duration(performance.now() - began)));
    patch(body, nodes);
  };
}
