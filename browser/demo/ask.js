// The dialog behind ask_user.

import { element, find } from "./dom.js";

/** @type {HTMLDialogElement} */
const dialog = find("#ask");
/** @type {HTMLInputElement} */
const answer = find("#answer");

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * Asks one question at a time, and closes the dialog if the signal aborts.
 * @param {string} question
 * @param {string[]} options With none, the user types the answer.
 * @param {AbortSignal} signal
 * @returns {Promise<string>}
 */
export function ask(question, options, signal) {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    queue = queue.then(() => show(question, options, signal)).then(resolve, reject);
  });
}

/**
 * @param {string} question
 * @param {string[]} options
 * @param {AbortSignal} signal
 */
async function show(question, options, signal) {
  signal.throwIfAborted();
  /** @type {string | undefined} */
  let chosen;
  /** @param {string} text */
  const choose = (text) => {
    chosen = text;
    dialog.close();
  };
  const dismiss = () => dialog.close();

  find("#question").textContent = question;
  find("#options").replaceChildren(
    ...options.map((option) => Object.assign(element("button", option), { onclick: () => choose(option) })),
  );
  find("#reply").hidden = options.length > 0;
  find("#reply").onsubmit = (event) => {
    event.preventDefault();
    choose(answer.value);
  };
  find("#dismiss").onclick = dismiss;
  answer.value = "";

  signal.addEventListener("abort", dismiss);
  dialog.showModal();
  // Watch the open attribute, because the close event waits for an animation frame, which a hidden tab never gets.
  await new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (dialog.open) return;
      observer.disconnect();
      resolve(undefined);
    });
    observer.observe(dialog, { attributeFilter: ["open"] });
  });
  signal.removeEventListener("abort", dismiss);
  if (chosen === undefined) throw new Error("The user dismissed the question.");
  return chosen;
}
