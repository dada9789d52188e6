/** An error with a `code` for programs, and a message that tells a person what to do. */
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

/**
 * Reports whether the server denied access, which a retry will not change.
 * @param {unknown} error
 */
export function isDenial(error) {
  return hasStatus(error, 401, 403);
}

/**
 * Returns a message for any value that page code may throw.
 * @param {any} thrown
 * @returns {string}
 */
export function messageOf(thrown) {
  try {
    return String(thrown?.message || thrown) || "The page gave no reason.";
  } catch {
    return "The page threw a value that is not text.";
  }
}
