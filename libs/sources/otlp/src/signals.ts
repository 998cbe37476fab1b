export const ENCODINGS = ["application/x-protobuf", "application/json"] as const;
export type Encoding = (typeof ENCODINGS)[number];

/** The two signals' messages differ in these names, as JSON spells them. */
export const SIGNALS = {
  logs: {
    resources: "resourceLogs",
    scopes: "scopeLogs",
    records: "logRecords",
    rejected: "rejectedLogRecords",
  },
  traces: { resources: "resourceSpans", scopes: "scopeSpans", records: "spans", rejected: "rejectedSpans" },
} as const;
export type Signal = keyof typeof SIGNALS;
