import { setFlagsFromString } from "node:v8";

/**
 * For a command that reads a long stream, nearly all of which is garbage at once: V8 would let each
 * thread's heap grow to four times what is live. The flag holds for the process, so no library may set it.
 */
export function limitHeapGrowth(): void {
  setFlagsFromString("--heap-growing-percent=70");
}
