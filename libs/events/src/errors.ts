/** Stable codes: programs branch on these, never on a message. */
export type ErrorCode =
  | "INVALID_EVENT"
  | "INVALID_SETTINGS"
  | "LOG_UNAVAILABLE"
  | "REGISTRY_UNAVAILABLE"
  | "STORE_UNAVAILABLE"
  | "SETTINGS_CONFLICT"
  | "PARTITIONS_CHANGED"
  | "UNSUPPORTED_DATA"
  | "NOT_FOUND"
  | "CANNOT_WRITE"
  | "CLOSED";

/** A failure that Afterloop expects. Its message is written for the user and holds no credential. */
export class AfterloopError extends Error {
  override readonly name = "AfterloopError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(thrown: unknown): string {
  // A refused connection to a name with several addresses has its reasons in `errors` alone.
  if (thrown instanceof AggregateError && !thrown.message) return messageOf(thrown.errors[0]);
  return thrown instanceof Error ? thrown.message : String(thrown);
}
