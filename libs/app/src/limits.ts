/** Of one request to the gateway. */
export const LIMITS = { bodyBytes: 1024 * 1024, nesting: 32, events: 1000 };

/** On an answer that the gateway gave without its store. A client's own last good answer is better. */
export const FALLBACK_HEADER = "afterloop-fallback";
