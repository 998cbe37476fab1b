/** Of one request to the gateway. */
export const LIMITS = {
  bodyBytes: 1024 * 1024,
  nesting: 32,
  events: 1000,
  /** Of one list in a body. */
  entries: 10_000,
  /** JSON values or protobuf fields, also in telemetry and webhooks. */
  values: 1_500_000,
};

/** On an answer that the gateway gave without its store. A client's own last good answer is better. */
export const FALLBACK_HEADER = "afterloop-fallback";
