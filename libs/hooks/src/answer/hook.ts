import type { GateSettings } from "@afterloop/config";
import { messageOf, redactKnown } from "@afterloop/events";
import type { Harness } from "@afterloop/importers";
import type { Logger } from "@afterloop/projection";
import type { HookBriefing, RulesInForce, Snapshot } from "../snapshot.js";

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
  lazy: LazyModules;
}

/** What takes too long to load for every call, and so is built apart. */
export interface LazyModules {
  rules(): Promise<{ readRules(settings: GateSettings): Promise<RulesInForce> }>;
  briefing(): Promise<{
    readBriefing(hook: Hook, snapshot?: Snapshot): Promise<HookBriefing>;
    connect(
      place: Pick<Hook, "flags" | "cwd">,
      logger: Logger,
    ): Promise<{ sendAndRefresh(snapshot: Snapshot): Promise<void> }>;
  }>;
  /** The file that a background process runs. */
  background: string;
}

export function warn(feature: string, error: unknown): void {
  process.stderr.write(`${feature}.unavailable: ${redactKnown(messageOf(error))}\n`);
}

/** For work whose failure must not cost the agent its answer. */
export function orWarn<Result>(feature: string, work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    warn(feature, error);
    return undefined;
  }
}
