import { AfterloopError } from "@afterloop/events";

/** Of one request. The specification recommends the size. A value is a protobuf field, or a JSON member. */
export const OTLP_LIMITS = { bytes: 20 * 1024 * 1024, records: 10_000, values: 1_500_000, nesting: 100 };

export function tooLarge(limit: "bytes" | "records" | "values"): AfterloopError {
  return new AfterloopError(
    "TOO_LARGE",
    `a request may hold ${OTLP_LIMITS[limit]} ${limit}; send smaller batches`,
  );
}

export function malformed(problem: string): AfterloopError {
  return new AfterloopError("BAD_REQUEST", `the body is not an OTLP request: ${problem}`);
}
