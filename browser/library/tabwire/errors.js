/** An error whose `code` is for programs, and whose message names the cure. */
export class TabwireError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {{status?: number, cause?: unknown}} [details]
   */
  constructor(code, message, { status, cause } = {}) {
    super(message, { cause });
    this.name = "TabwireError";
    this.code = code;
    /** The HTTP status, if the server answered. */
    this.status = status;
  }
}

/** @param {unknown} error @param {...number} statuses */
export function hasStatus(error, ...statuses) {
  return error instanceof TabwireError && statuses.includes(error.status ?? 0);
}

/** @param {unknown} error @param {...string} codes */
export function hasCode(error, ...codes) {
  return error instanceof TabwireError && codes.includes(error.code);
}

/** The server does not let this page in, and trying again will not change that. @param {unknown} error */
export function isDenial(error) {
  return hasStatus(error, 401, 403);
}

/** Gives a sentence for anything that page code may throw. @param {any} thrown @returns {string} */
export function messageOf(thrown) {
  try {
    return String(thrown?.message || thrown) || "The page gave no reason.";
  } catch {
    return "The page threw a value that is not text.";
  }
}
