import type { GateSettings } from "@afterloop/config";
import { messageOf, redactKnown } from "@afterloop/events";
import type { Harness } from "@afterloop/importers";

export interface HookFlags {
  project?: string;
  data?: string;
  config?: string;
  now?: number;
}

/** What every hook knows. It loads no schema, so none of it has been checked. */
export interface Hook {
  flags: HookFlags;
  /** The folder in which the session began. It may be gone. */
  beganIn: string;
  /** The folder whose project and settings apply, wherever the call itself ran. */
  cwd: string;
  session: string;
  harness: Harness;
  settings: GateSettings;
  beyond: Beyond;
}

/** What takes too long to load for every call, and so is built apart. */
export interface Beyond {
  store(): Promise<typeof import("./stored-rules.js")>;
  sender(): Promise<typeof import("./sender.js")>;
  /** The file that a background process runs. */
  background: string;
}

export function warn(feature: string, error: unknown): void {
  process.stderr.write(`${feature}.unavailable: ${redactKnown(messageOf(error))}\n`);
}
