// Asking before a change, and saying how it went.

import { h, part } from "./dom.js";
import { messageOf } from "./http.js";

let toastTimer = 0;

/** @param {string} text @param {"" | "bad"} [tone] */
export function toast(text, tone = "") {
  Object.assign(part("#toast"), { textContent: text, className: tone });
  clearTimeout(toastTimer);
  if (text && !tone) toastTimer = setTimeout(() => toast(""), 4000);
}

// A failure may come while nobody is looking, so it stays until the person does something.
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => part("#toast").className && toast(""));

/**
 * Shows a modal dialog, whose buttons close it.
 * @param {string} title @param {import("./dom.js").Child[]} body @param {HTMLButtonElement[]} buttons
 * @returns {Promise<string>} The value of the one that was pressed, or "".
 */
export function dialog(title, body, buttons) {
  const box = h("dialog", { "aria-label": title }, h("h2", {}, title), body, h("div", { class: "row end" }, buttons));
  for (const button of buttons) button.onclick = () => box.close(button.value);
  part("main").append(box); // So it goes with the view.
  box.showModal();
  return new Promise((resolve) => {
    box.onclose = () => {
      box.remove();
      resolve(box.returnValue);
    };
  });
}

/** @param {string} verb @param {string} subject @param {string} consequence */
export async function confirmed(verb, subject, consequence, harmless = false) {
  const buttons = [h("button", { autofocus: true }, "Cancel"), h("button", { class: harmless ? "primary" : "primary bad", value: "yes" }, verb)];
  return (await dialog(`${verb} \u2068${subject}\u2069?`, [h("p", {}, consequence)], buttons)) === "yes";
}

/**
 * A button that does something to one row.
 * @param {object} action
 * @param {string} action.verb @param {string} action.subject
 * @param {string} [action.consequence] If there is one, the person is asked first.
 * @param {boolean} [action.harmless] Keeps a button that asks from looking like a removal.
 * @param {() => Promise<unknown>} action.run @param {string} action.done
 * @param {() => unknown} [refresh]
 */
export function actionButton({ verb, subject, consequence, harmless = !consequence, run, done }, refresh) {
  /** @param {{currentTarget: HTMLElement & {busy?: boolean}}} event */
  async function onclick({ currentTarget: button }) {
    if (button.busy || (consequence && !(await confirmed(verb, subject, consequence, harmless)))) return;
    // Not disabled, which would drop the focus; and a property, which outlasts a patch.
    Object.assign(button, { busy: true, ariaDisabled: "true" });
    await run().then(
      () => toast(done),
      (error) => toast(messageOf(error), "bad"),
    );
    await refresh?.();
    Object.assign(button, { busy: false, ariaDisabled: null });
  }
  return h("button", { class: !harmless && "bad", "data-key": verb, "aria-label": `${verb} ${subject}`, onclick }, verb);
}
