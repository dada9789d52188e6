// The demo's service worker: it shows each push, and opens the page on a click.
// It has no fetch handler, so every request, to loopback and the LAN too, is left to the browser.

/** The worker is untyped, because TypeScript cannot mix the DOM's types, which the page needs, with a worker's. */
const worker = /** @type {any} */ (self);

/** The worker's scope is /demo/, and the page is /demo. */
const page = new URL("../demo", location.href).href;

worker.addEventListener("push", (/** @type {any} */ event) => {
  const { title, body, clientId } = read(event.data);
  // Wake-ups for one tab replace each other.
  const options = { body, tag: clientId, renotify: Boolean(clientId), icon: "icon.svg" };
  event.waitUntil(worker.registration.showNotification(title || "Tabwire", options));
});

worker.addEventListener("notificationclick", (/** @type {any} */ event) => {
  event.notification.close();
  event.waitUntil(showPage());
});

/** @param {{json(): any, text(): string} | null} data */
function read(data) {
  try {
    const payload = data?.json();
    if (typeof payload.body === "string") return payload;
  } catch {
    // A payload that is not JSON is shown as text.
  }
  return { body: data?.text() };
}

async function showPage() {
  /** @type {{url: string, focus(): Promise<unknown>}[]} */
  const windows = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const open = windows.find(({ url }) => url.split(/[?#]/)[0] === page);
  await (open ? open.focus() : worker.clients.openWindow(page));
}
