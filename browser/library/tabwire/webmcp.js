// Relays the tools that the page registered with the browser's own document.modelContext.

import { isObject, parse, stringify } from "./json.js";

/** @typedef {import("./tools.js").Entry} Entry */

/**
 * @typedef {EventTarget & {
 *   getTools(): Promise<any[]>,
 *   executeTool(tool: any, input: object | string, options: {signal: AbortSignal}): Promise<unknown>,
 * }} ModelContext
 */

const HINTS = ["readOnlyHint", "untrustedContentHint", "consequentialHint"];

export class WebMcp {
  /** @type {Map<string, Entry>} */
  tools = new Map();
  #context;
  #onChange;
  #listings = 0;

  /**
   * Returns undefined in a browser without WebMCP.
   * @param {() => void} onChange
   */
  static find(onChange) {
    const context = /** @type {{modelContext?: ModelContext}} */ (document).modelContext;
    return typeof context?.getTools === "function" ? new WebMcp(context, onChange) : undefined;
  }

  /** @param {ModelContext} context @param {() => void} onChange */
  constructor(context, onChange) {
    this.#context = context;
    this.#onChange = onChange;
  }

  /**
   * Lists the tools now, and again after each change.
   * @param {AbortSignal} until
   */
  async follow(until) {
    this.#context.addEventListener("toolchange", () => this.refresh(), { signal: until });
    await this.refresh();
  }

  /** Lists the tools again. The browser only runs a tool that comes from a fresh listing. */
  async refresh() {
    this.#listings++;
    const listing = this.#listings;
    /** @type {Map<string, Entry>} */
    const tools = new Map();
    try {
      for (const tool of await this.#context.getTools()) {
        // Frames can share a name; the first one keeps it.
        if (!tools.has(tool.name)) tools.set(tool.name, this.#entry(tool));
      }
    } catch (error) {
      console.warn("Tabwire cannot list this page's WebMCP tools:", error);
    }
    if (listing === this.#listings) {
      this.tools = tools;
      this.#onChange();
    }
    return tools;
  }

  /**
   * Wraps a WebMCP tool. Fields are copied by name, because spreading misses them in newer browsers.
   * @param {any} tool
   * @returns {Entry}
   */
  #entry(tool) {
    const schema = typeof tool.inputSchema === "string" ? objectFrom(tool.inputSchema) : tool.inputSchema;
    return {
      definition: {
        name: tool.name,
        title: tool.title || undefined,
        description: tool.description ?? "",
        inputSchema: isObject(schema) ? schema : { type: "object" },
        annotations: annotationsOf(tool.annotations),
      },
      execute: async (input, { signal }) => {
        // Before Chrome 155 the input was JSON text. Trying one form and then the other could run the tool twice.
        const text = stringify(input);
        const takesText = this.#context.executeTool.length === 2;
        return objectFrom(await this.#context.executeTool(tool, takesText ? text : JSON.parse(text), { signal }));
      },
    };
  }
}

/**
 * Keeps WebMCP's hints, and adds MCP's.
 * @param {any} given
 */
function annotationsOf(given) {
  const hints = Object.fromEntries(HINTS.map((hint) => [hint, given?.[hint]]).filter(([, value]) => value != null));
  // Only true is mapped, because the browser reports false for a hint that the page omitted.
  if (hints.consequentialHint === true) hints.destructiveHint = true;
  if (hints.untrustedContentHint === true) hints.openWorldHint = true;
  return Object.keys(hints).length > 0 ? hints : undefined;
}

/**
 * The browser turns objects and arrays into JSON text; this turns them back.
 * @param {unknown} value
 */
function objectFrom(value) {
  try {
    return typeof value === "string" && /^[[{]/.test(value) ? parse(value) : value;
  } catch {
    return value;
  }
}
