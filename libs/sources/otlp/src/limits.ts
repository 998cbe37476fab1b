import { AfterloopError } from "@afterloop/events";

/** Of one request. The specification recommends the size. */
export const OTLP_LIMITS = { bytes: 20 * 1024 * 1024, records: 10_000, nesting: 100 };

export function malformed(problem: string): AfterloopError {
  return new AfterloopError("BAD_REQUEST", `the body is not an OTLP request: ${problem}`);
}
