// The view of tabs and paired devices.

import { get, isReachable, listClients, listTools, nameOf, post, remove } from "./api.js";
import { h, patch } from "./dom.js";
import { actionButton } from "./feedback.js";
import { clock, moment } from "./format.js";
import { live } from "./live.js";
import { pairButton } from "./pairing.js";
import { badge, card, empty, heading, named, region, table } from "./widgets.js";

const TOOLS_MAX = 6;
const CREDENTIALS = { device: "paired", control: "control token", none: "no token" };

/** @typedef {import("./api.js").Client} Client */
/** @typedef {[Client[], Map<string, import("./api.js").Tool[]>, {devices: import("./api.js").Device[]}]} Data */

/** @type {import("./main.js").View} */
export function tabsView(signal) {
  const [tabs, devices] = [region("tabs-list"), region("devices")];
  const search = h("input", { id: "search", type: "search", placeholder: "Find a tab", "aria-label": "Find a tab", oninput: () => latest && show(latest) });
  /** @type {Data | undefined} */
  let latest;

  /** @param {Data} data */
  function show(data) {
    const [clients, tools, paired] = (latest = data);
    /** @param {(string | undefined)[]} texts */
    const matches = (...texts) => texts.join(" ").toLowerCase().includes(search.value.trim().toLowerCase());
    const found = clients.filter((client) => matches(client.deviceLabel, client.clientId, client.origin, client.state));
    patch(
      tabs,
      found.length > 0 && tabTable(found, tools, refresh),
      !clients.length && empty("No tab has connected yet", "Choose Pair a page. You get a link to the demo, and the lines for a page of your own."),
      clients.length > 0 && !found.length && empty("No tab matches", "Search by label, id, origin or state."),
    );
    patch(
      devices,
      paired.devices.length ? deviceTable(paired.devices, refresh) : empty("No device is paired", "A page that uses a pairing code becomes one, and stays paired."),
    );
  }

  /** @type {Set<string>} */
  const asked = new Set();

  /** Reads stored catalogs, so that watching sends no commands. Only a tab without one is asked, and once. @returns {Promise<Data>} */
  async function load() {
    const data = await Promise.all([listClients({ all: "true" }), listTools({ stored: "true" }), get("api/control/devices")]);
    const [clients, tools] = data;
    const unknown = clients.find(({ clientId, state }) => state === "connected" && !tools.get(clientId)?.length && !asked.has(clientId));
    if (unknown) {
      const { clientId } = unknown;
      asked.add(clientId);
      tools.set(clientId, (await listTools({ clientId })).get(clientId) ?? []);
    }
    return data;
  }

  const refresh = live(signal, load, show);
  return [
    heading("Tabs", "The pages that callers can reach.", search, pairButton()),
    h("section", { class: "card", "aria-label": "Tabs" }, tabs),
    card("Paired devices", devices),
  ];
}

/** @param {Client[]} clients @param {Data[1]} tools @param {() => unknown} refresh */
function tabTable(clients, tools, refresh) {
  return table(clients, (client) => client.clientId, {
    Tab: (client) => named(nameOf(client), client.deviceLabel && client.clientId),
    State: (client) => [
      badge(client.state),
      h("small", { class: "figure" }, client.state === "offline" ? `seen ${clock(client.lastSeen)}` : client.transport && `over ${client.transport}`),
    ],
    Origin: (client) => named(client.origin || "None", CREDENTIALS[client.credential]),
    Tools: (client) => isReachable(client) && toolLinks(client, tools.get(client.clientId) ?? []),
    Actions: (client) => actionsOf(client, refresh),
  });
}

/** @param {Client} client @param {import("./api.js").Tool[]} tools */
function toolLinks({ clientId: tab }, tools) {
  /** @param {string} text */
  const link = (text, tool = text) => h("a", { class: "chip", href: `#try?${new URLSearchParams({ tab, tool })}`, "data-key": text }, text);
  if (!tools.length) return h("span", { class: "muted" }, "None");
  return h(
    "div",
    { class: "chips" },
    tools.slice(0, TOOLS_MAX).map(({ name }) => link(name)),
    tools.length > TOOLS_MAX && link(`+${tools.length - TOOLS_MAX} more`, tools[TOOLS_MAX].name),
  );
}

/** @param {Client} client @param {() => unknown} refresh */
function actionsOf(client, refresh) {
  const { clientId, state, deviceId } = client;
  const subject = nameOf(client);
  const approve = {
    verb: "Approve",
    subject,
    consequence: `Your agents will see and call the tools of this page, from ${client.origin || "no known origin"}. Approve it only if it is yours.`,
    harmless: true,
    run: () => post("api/control/clients/approve", { clientId }),
    done: "The tab is approved.",
  };
  const revoke = {
    verb: "Revoke",
    subject,
    consequence: deviceId ? "Its device is unpaired, which shuts out all the tabs of that device." : "It is shut out until you approve it again.",
    run: () => post("api/control/clients/revoke", { clientId }),
    done: "The tab is revoked.",
  };
  return [(state === "pending" || (state === "revoked" && !deviceId)) && actionButton(approve, refresh), state !== "revoked" && actionButton(revoke, refresh)];
}

/** @param {import("./api.js").Device[]} devices @param {() => unknown} refresh */
function deviceTable(devices, refresh) {
  return table(devices, (device) => device.deviceId, {
    Device: (device) => named(device.label || device.deviceId, device.label && device.deviceId),
    Origin: (device) => named(device.origin || "None"),
    Paired: (device) => moment(device.pairedAt),
    Actions: ({ deviceId, label }) => {
      const run = () => remove("api/control/devices", deviceId);
      const consequence = "Its tabs are shut out, and need a new pairing code.";
      return actionButton({ verb: "Unpair", subject: label || deviceId, consequence, run, done: "The device is unpaired." }, refresh);
    },
  });
}
