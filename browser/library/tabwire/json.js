// JSON without loss of 64-bit integers: an integer that a number would round becomes a BigInt.

/** Older browsers lack rawJSON. They round large integers when parsing, and cannot stringify a BigInt. */
const rawJSON = /** @type {{rawJSON?: (text: string) => unknown}} */ (JSON).rawJSON;

/** @param {string} text @returns {any} */
export function parse(text) {
  // A reviver is slow, and no unsafe integer has fewer than 16 digits.
  return rawJSON && /\d{16}/.test(text) ? JSON.parse(text, reviveInteger) : JSON.parse(text);
}

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function reviveInteger(_key, value, context) {
  const source = context?.source ?? "";
  const rounded = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source);
  return rounded ? BigInt(source) : value;
}

/**
 * @param {unknown} value
 * @param {number} [indent]
 * @returns {string}
 */
export function stringify(value, indent) {
  return JSON.stringify(
    value,
    (_key, item) => (rawJSON && typeof item === "bigint" ? rawJSON(String(item)) : item),
    indent,
  );
}

/** @param {unknown} value @returns {value is Record<string, any>} */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
