// The Tabs view: tabs and paired devices.

import { get, isReachable, listClients, listTools, nameOf, post, remove } from "./api.js";
import { h, patch } from "./dom.js";
import { actionButton } from "./feedback.js";
import { clock, timeElement } from "./format.js";
import { live } from "./live.js";
import { pairButton } from "./pairing.js";
import { badge, card, empty, heading, named, region, table } from "./widgets.js";

const TOOLS_MAX = 6;
const CREDENTIALS = { device: "paired", control: "control token", none: "no token" };

/** @typedef {import("./api.js").Client} Client */
/** @typedef {[Client[], Map<string, import("./api.js").Tool[]>, {devices: import("./api.js").Device[]}]} Data */

/** @type {import("./main.js").View} */
export function tabsView(signal) {
  const tabs = region("tabs-list");
  const devices = region("devices");
  const search = h("input", {
    id: "search",
    type: "search",
    placeholder: "Find a tab",
    "aria-label": "Find a tab",
    oninput: () => latest && show(latest),
  });
  /** @type {Data | undefined} */
  let latest;

  /** @param {Data} data */
  function show(data) {
    latest = data;
    const [clients, tools, paired] = data;
    /** @param {(string | undefined)[]} texts */
    const matches = (...texts) => texts.join(" ").toLowerCase().includes(search.value.trim().toLowerCase());
    const found = clients.filter((client) => matches(client.deviceLabel, client.clientId, client.origin, client.state));
    patch(tabs, found.length ? tabTable(found, tools, refresh) : noTabs(clients.length > 0));
    patch(devices, deviceTable(paired.devices, refresh));
  }

  /** @type {Set<string>} */
  const asked = new Set();

  /**
   * Reads the stored catalogs, so that polling sends no commands. A tab without one is asked for it, once.
   * @returns {Promise<Data>}
   */
  async function load() {
    const data = await Promise.all([
      listClients({ all: "true" }),
      listTools({ stored: "true" }),
      get("api/control/devices"),
    ]);
    const [clients, tools] = data;
    const unknown = clients.find(
      ({ clientId, state }) => state === "connected" && !tools.get(clientId)?.length && !asked.has(clientId),
    );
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

/** @param {boolean} areFilteredOut */
function noTabs(areFilteredOut) {
  if (areFilteredOut) return empty("No tab matches", "Search by label, id, origin or state.");
  const advice = "Choose Pair a page. You get a link to the demo, and the lines for a page of your own.";
  return empty("No tab has connected yet", advice);
}

/**
 * @param {Client[]} clients
 * @param {Data[1]} tools
 * @param {() => unknown} refresh
 */
function tabTable(clients, tools, refresh) {
  return table(clients, (client) => client.clientId, {
    Tab: (client) => named(nameOf(client), client.deviceLabel && client.clientId),
    State: ({ state, lastSeen, transport }) => {
      const detail = state === "offline" ? `seen ${clock(lastSeen)}` : transport && `over ${transport}`;
      return [badge(state), h("small", { class: "figure" }, detail)];
    },
    Origin: (client) => named(client.origin || "None", CREDENTIALS[client.credential]),
    Tools: (client) => isReachable(client) && toolLinks(client, tools.get(client.clientId) ?? []),
    Actions: (client) => actionsOf(client, refresh),
  });
}

/** @param {Client} client @param {import("./api.js").Tool[]} tools */
function toolLinks({ clientId: tab }, tools) {
  /** @param {string} text */
  const link = (text, tool = text) =>
    h("a", { class: "chip", href: `#try?${new URLSearchParams({ tab, tool })}`, "data-key": text }, text);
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
    consequence:
      `Your agents will see and call the tools of this page, from ${client.origin || "no known origin"}. ` +
      "Approve it only if it is yours.",
    harmless: true,
    run: () => post("api/control/clients/approve", { clientId }),
    done: "The tab is approved.",
  };
  const revoke = {
    verb: "Revoke",
    subject,
    consequence: deviceId
      ? "Its device is unpaired, which shuts out all the tabs of that device."
      : "It is shut out until you approve it again.",
    run: () => post("api/control/clients/revoke", { clientId }),
    done: "The tab is revoked.",
  };
  const canApprove = state === "pending" || (state === "revoked" && !deviceId);
  return [canApprove && actionButton(approve, refresh), state !== "revoked" && actionButton(revoke, refresh)];
}

/** @param {import("./api.js").Device[]} devices @param {() => unknown} refresh */
function deviceTable(devices, refresh) {
  if (!devices.length) {
    return empty("No device is paired", "A page that uses a pairing code becomes one, and stays paired.");
  }
  return table(devices, (device) => device.deviceId, {
    Device: (device) => named(device.label || device.deviceId, device.label && device.deviceId),
    Origin: (device) => named(device.origin || "None"),
    Paired: (device) => timeElement(device.pairedAt),
    Actions: ({ deviceId, label }) => {
      const run = () => remove("api/control/devices", deviceId);
      const consequence = "Its tabs are shut out, and need a new pairing code.";
      const subject = label || deviceId;
      return actionButton({ verb: "Unpair", subject, consequence, run, done: "The device is unpaired." }, refresh);
    },
  });
}
