// Builds a form from a tool's JSON Schema. The schema comes from a tab, so any part of it may be malformed.

import { isObject, parse as parseJSON, stringify } from "../tabwire/json.js";
import { h } from "./dom.js";
import { asText, pretty } from "./format.js";
import { messageOf } from "./http.js";
import { field, option } from "./widgets.js";

/** @typedef {Record<string, any>} Schema */
/**
 * @typedef {object} Control
 * @property {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} element
 * @property {string} kind What to enter.
 * @property {(text: string) => unknown} parse Throws an error that says what is wrong with the text.
 */

/** @param {unknown} value @returns {Schema} */
const asObject = (value) => (isObject(value) ? value : {});

/** @param {unknown} inputSchema */
export function schemaForm(inputSchema) {
  const schema = asObject(inputSchema);
  const required = Array.isArray(schema.required) ? schema.required : [];
  const members = Object.entries(asObject(schema.properties)).map(([name, given], index) => {
    const property = asObject(given);
    const control = addValidation(controlFor(property), `argument-${index}`);
    control.element.required = required.includes(name);
    const aside = [
      control.kind,
      !control.element.required && "optional",
      "default" in property && `default ${stringify(property.default)}`,
    ];
    const help = typeof property.description === "string" ? property.description : undefined;
    return { name, control, row: field(name, control.element, { aside: aside.filter(Boolean).join(", "), help }) };
  });
  const fields = members.length
    ? members.map(({ row }) => row)
    : [h("p", { class: "muted" }, "It names no arguments.")];
  const textarea = h("textarea", { rows: 8, required: true, spellcheck: "false" });
  const jsonEditor = addValidation({ element: textarea, kind: "JSON", parse: parseObject }, "arguments");
  const element = h("div", { class: "stack" }, fields);

  /** Reads the form. An empty field is left out, so that the tool's own default applies. */
  function readFields() {
    const filled = members.filter(
      ({ control }) => control.element.value !== "" && !control.element.validity.customError,
    );
    return Object.fromEntries(filled.map(({ name, control }) => [name, control.parse(control.element.value)]));
  }

  let generated = "";
  function onclick() {
    const toJSON = !textarea.isConnected;
    // Edits to the JSON are kept, unless the fields have changed since it was generated.
    if (toJSON && generated !== pretty(readFields())) {
      generated = pretty(readFields());
      textarea.value = generated;
      textarea.setCustomValidity("");
    }
    element.replaceChildren(...(toJSON ? [field("Arguments", textarea, { aside: "JSON" })] : fields));
    toggle.textContent = toJSON ? "Use the form" : "Edit as JSON";
  }
  const toggle = h("button", { id: "as-json", type: "button", class: "quiet", onclick }, "Edit as JSON");

  return { element, toggle, read: () => (textarea.isConnected ? jsonEditor.parse(textarea.value) : readFields()) };
}

/**
 * Makes the browser block submission while the control's text does not parse.
 * @param {Control} control
 * @param {string} id
 */
function addValidation(control, id) {
  const { element, parse } = control;
  element.id = id;
  element.oninput = () => {
    try {
      if (element.value !== "") parse(element.value);
      element.setCustomValidity("");
    } catch (error) {
      element.setCustomValidity(messageOf(error));
    }
  };
  return control;
}

/** @param {string} text */
function parseObject(text) {
  if (!text.trimStart().startsWith("{")) throw new Error("The arguments must be a JSON object.");
  return parseJSON(text);
}

/** @param {Schema} schema @returns {Control} */
function controlFor(schema) {
  const types = [schema.type].flat().filter((type) => type !== "null");
  const type = types.length === 1 ? types[0] : undefined;
  if (Array.isArray(schema.enum)) return choice(schema.enum, "one of these");
  if (type === "boolean") return choice([true, false], type);
  if (type === "number" || type === "integer") return numeric(schema, type);
  if (type === "string") return { element: multilineInput(), kind: "text", parse: (text) => text };
  if (type === "array" && schema.items?.type === "string") {
    return {
      element: h("textarea", { rows: 3 }),
      kind: "one on each line",
      parse: (text) => text.split("\n").filter(Boolean),
    };
  }
  const placeholder = type === "array" ? "[]" : type === "object" && pretty(skeletonOf(schema));
  return { element: h("textarea", { rows: 3, placeholder, spellcheck: "false" }), kind: "JSON", parse: parseJSON };
}

/**
 * Maps each property to its type, for a placeholder.
 * @param {Schema} schema
 */
function skeletonOf(schema) {
  const properties = Object.entries(asObject(schema.properties));
  return Object.fromEntries(properties.map(([name, member]) => [name, member?.type ?? null]));
}

/** Builds a text field that keeps line breaks, unlike an input. Enter runs the tool, and Shift+Enter starts a line. */
function multilineInput() {
  const element = h("textarea", { rows: 1, class: "prose" });
  element.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    element.form?.requestSubmit();
  };
  return element;
}

/**
 * @param {unknown[]} values
 * @param {string} kind
 * @returns {Control}
 */
function choice(values, kind) {
  const element = h(
    "select",
    {},
    option(""),
    values.map((value, index) => option(String(index), asText(value))),
  );
  return { element, kind, parse: (index) => values[Number(index)] };
}

/**
 * @param {Schema} schema
 * @param {"number" | "integer"} kind
 * @returns {Control}
 */
function numeric(schema, kind) {
  const [minimum, maximum] = [schema.minimum, schema.maximum].map((bound) => (typeof bound === "number" ? bound : NaN));
  /** @param {string} text */
  function parse(text) {
    const written = text.trim();
    const value = Number(text);
    if (!written || !Number.isFinite(value) || (kind === "integer" && !Number.isInteger(value))) {
      throw new Error(`Enter a ${kind === "integer" ? "whole " : ""}number.`);
    }
    if (value < minimum) throw new Error(`Enter at least ${minimum}.`);
    if (value > maximum) throw new Error(`Enter at most ${maximum}.`);
    return /^-?[1-9]\d*$/.test(written) ? parseJSON(written) : value;
  }
  return { element: h("input", { autocomplete: "off" }), kind, parse };
}
