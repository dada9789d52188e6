// Writes a POSIX tar archive. Each entry has a pax header, which holds a long name and any size.

const BLOCK = 512;
const FILE = "0";
const FOLDER = "5";
const PAX = "x";
const OCTAL_MAX = 8 ** 11 - 1;
const utf8 = new TextEncoder();

export const ARCHIVE_END = new Uint8Array(2 * BLOCK);

/**
 * @param {string} path
 * @param {number} unixMs
 * @param {Blob} [content] A folder has none.
 */
export function tarEntry(path, unixMs, content) {
  // Some readers split the header at line breaks, and would take the rest of the name for another path or size.
  if (path.includes("\n")) {
    throw new Error("A file's name has a line break, which is not safe in a tar archive. Use: tabwire backup download");
  }
  const body = content ?? new Blob();
  const records = new Blob([record("path", path), record("size", String(body.size))]);
  return new Blob([...member(PAX, unixMs, records), ...member(content ? FILE : FOLDER, unixMs, body)]);
}

/**
 * Formats a pax record, which starts with its own length, including the digits of that length.
 * @param {string} key
 * @param {string} value
 */
function record(key, value) {
  const rest = ` ${key}=${value}\n`;
  const bytes = utf8.encode(rest).length;
  return `${bytes + String(bytes + String(bytes).length).length}${rest}`;
}

/**
 * @param {string} type
 * @param {number} unixMs
 * @param {Blob} body
 */
function member(type, unixMs, body) {
  const header = new Uint8Array(BLOCK);
  /** @param {number} offset @param {string} text */
  const write = (offset, text) => header.set(utf8.encode(text), offset);
  /** @param {number} n @param {number} digits */
  const octal = (n, digits) => `${n.toString(8).padStart(digits, "0")}\0`;

  write(0, "entry");
  write(100, octal(type === FOLDER ? 0o700 : 0o600, 7) + octal(0, 7) + octal(0, 7)); // Mode, user and group.
  write(124, octal(Math.min(body.size, OCTAL_MAX), 11) + octal(Math.floor(unixMs / 1000), 11));
  write(148, " ".repeat(8) + type); // The checksum counts itself as spaces.
  write(257, "ustar\u000000");
  const checksum = header.reduce((sum, byte) => sum + byte, 0);
  write(148, octal(checksum, 6));
  return [header, body, new Uint8Array((BLOCK - (body.size % BLOCK)) % BLOCK)];
}
