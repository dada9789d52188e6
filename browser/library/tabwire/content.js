// Turns the Blobs in a tool's result into MCP content blocks.

import { base64 } from "./base64.js";
import { isObject } from "./json.js";

/** The MIME types that are sent as text. They include SVG, because hosts show only raster images. */
const TEXT_TYPES = /^text\/|[/+](json|xml)$/;

/**
 * Replaces the Blobs in a result with content blocks. A result with no Blob is unchanged.
 * @param {unknown} value What a tool returned.
 */
export async function encodeBlobs(value) {
  const result = value instanceof Blob ? { content: [value] } : value;
  if (!isObject(result) || !Array.isArray(result.content)) return value;
  if (!result.content.some((part) => part instanceof Blob)) return value;
  return { ...result, content: await Promise.all(result.content.map(blockOf)) };
}

/** @param {unknown} part @param {number} index */
async function blockOf(part, index) {
  if (typeof part === "string") return { type: "text", text: part };
  if (!(part instanceof Blob)) return part;

  const bytes = new Uint8Array(await part.arrayBuffer());
  const mimeType = part.type.split(";")[0].trim() || "application/octet-stream";
  const [type] = mimeType.split("/");
  const isText = TEXT_TYPES.test(mimeType);
  if (!isText && (type === "image" || type === "audio")) return { type, data: base64(bytes), mimeType };

  const uri = `tabwire://blob/${part instanceof File ? encodeURIComponent(part.name) : index}`;
  const text = isText ? utf8(bytes) : undefined;
  const body = text === undefined ? { blob: base64(bytes) } : { text };
  return { type: "resource", resource: { uri, mimeType, ...body } };
}

/**
 * Decodes UTF-8, or returns undefined if the bytes are not valid.
 * @param {Uint8Array} bytes
 */
function utf8(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
