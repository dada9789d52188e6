// The choice between SSE and WebSocket, which the page's address keeps.

import { find } from "./dom.js";

/** @type {"sse" | "websocket"} */
export const chosenTransport =
  new URLSearchParams(location.search).get("transport") === "websocket" ? "websocket" : "sse";

export function offerTransports() {
  const select = /** @type {HTMLSelectElement} */ (find("#transport"));
  select.value = chosenTransport;
  select.onchange = () => location.replace(`?transport=${select.value}`);
  find("#connection").hidden = false;
}
