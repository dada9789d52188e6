const CHUNK_BYTES = 8192;

/** @param {Uint8Array & {toBase64?: () => string}} bytes */
export function base64(bytes) {
  if (bytes.toBase64) return bytes.toBase64(); // The native method is far faster.
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    binary += String.fromCharCode(...bytes.subarray(at, at + CHUNK_BYTES));
  }
  return btoa(binary);
}

/**
 * Encodes bytes as base64url, without padding.
 * @param {Uint8Array} bytes
 */
export function base64url(bytes) {
  return base64(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
