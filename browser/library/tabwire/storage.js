// Web Storage that never throws. In a sandboxed frame, or with storage turned off, it holds nothing.

/** @param {"localStorage" | "sessionStorage"} area */
function guarded(area) {
  return {
    /** @param {string} key @returns {any} */
    get(key) {
      try {
        return JSON.parse(window[area].getItem(`tabwire:${key}`) ?? "null") ?? undefined;
      } catch {
        return undefined;
      }
    },

    /** @param {string} key @param {unknown} value Undefined erases the key. */
    set(key, value) {
      try {
        if (value === undefined) window[area].removeItem(`tabwire:${key}`);
        else window[area].setItem(`tabwire:${key}`, JSON.stringify(value));
      } catch {
        // Everything stored has a fallback that lasts for this page load.
      }
    },
  };
}

/** Persistent storage, shared by the tabs of this origin. */
export const profileStorage = guarded("localStorage");

/** Storage that survives a reload of this tab, and is copied into a duplicate of it. */
export const tabStorage = guarded("sessionStorage");
