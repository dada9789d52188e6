// Shows the login, or the view that the address names.

import { accessView } from "./access.js";
import { activityView } from "./activity.js";
import { backupsView } from "./backups.js";
import { h, part, patch } from "./dom.js";
import { toast } from "./feedback.js";
import { hostsView } from "./hosts.js";
import { messageOf } from "./http.js";
import { loginView } from "./login.js";
import { isLoggedIn, logIn, logOut, session } from "./session.js";
import { tabsView } from "./tabs.js";
import { tryView } from "./try.js";

/** The signal aborts when the view is left. @typedef {(signal: AbortSignal, params: URLSearchParams) => Node[]} View */

/** @type {{name: string, label: string, make: View}[]} */
const VIEWS = [
  { name: "tabs", label: "Tabs", make: tabsView },
  { name: "try", label: "Try", make: tryView },
  { name: "activity", label: "Activity", make: activityView },
  { name: "access", label: "Access", make: accessView },
  { name: "backups", label: "Backups", make: backupsView },
  { name: "hosts", label: "Hosts", make: hostsView },
];

let leaving = new AbortController();

/** @param {string} [reason] Why the person has to log in. */
function show(reason) {
  leaving.abort();
  leaving = new AbortController();
  toast("");
  part("nav").hidden = part("#logout").hidden = !isLoggedIn();
  if (!isLoggedIn()) {
    document.title = "Log in · Tabwire";
    part("main").replaceChildren(loginView(reason, show));
    part("#secret").focus();
    return;
  }
  const [wanted, query] = location.hash.slice(1).split("?");
  const view = VIEWS.find(({ name }) => name === wanted) ?? VIEWS[0];
  document.title = `${view.label} · Tabwire`;
  patch(part("nav"), VIEWS.map(({ name, label }) => h("a", { href: `#${name}`, "aria-current": name === view.name && "page" }, label)));
  part("main").replaceChildren(...view.make(leaving.signal, new URLSearchParams(query)));
  part("h1").focus();
}

/** Takes a link's code out of the address bar, and spends it even if logged in, since the browser's history keeps it. */
async function arrive() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) history.replaceState(null, "", location.pathname + location.search);
  try {
    if (code) await logIn({ code });
  } catch (error) {
    return show(messageOf(error));
  }
  show();
}

function leave() {
  logOut().catch((error) => isLoggedIn() || show(`This page has forgotten its login, but could not revoke it. ${messageOf(error)}`));
  show();
}

part("#logout").onclick = leave;
addEventListener("pagehide", leave); // Nobody could use the grant again.
addEventListener("hashchange", arrive);
session.addEventListener("ended", () => show("Your login has expired or was revoked."));
void arrive();
