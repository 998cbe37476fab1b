import type { Finding, FindingsFile, Gap } from "@afterloop/descriptors";
import { counted } from "@afterloop/events";
import { type FindingsView, summarise } from "./findings.js";
import { type MutesView, withMute } from "./mutes.js";

export const VIEW_IN_DOUBT = "view-in-doubt";

/** What other consumers know, and the diagnostics view therefore cannot hold. */
export interface Surroundings {
  now: number;
  deadLetters: number;
  /** From other features. */
  findings?: Finding[];
  gaps?: Gap[];
  mutes?: MutesView;
  /** The view is lost, being built again or failing to render, so its silence is not health. */
  isInDoubt?: boolean;
}

export function findingsReport(view: FindingsView | undefined, surroundings: Surroundings): FindingsFile {
  const { window = { from: null, to: null, runs: 0 }, findings = [], gaps = [] } = view ?? {};
  const { now, mutes } = surroundings;
  const all = [...findings, ...(surroundings.findings ?? [])].map((one) => withMute(one, mutes, now));
  return {
    schema_version: 1,
    generated_at: new Date(now).toISOString(),
    window,
    ...summarise(all, window.runs > 0 && !surroundings.isInDoubt),
    gaps: [...gaps, ...gapsAround(surroundings), ...(surroundings.gaps ?? [])],
  };
}

function* gapsAround({ deadLetters, isInDoubt }: Surroundings): Iterable<Gap> {
  if (isInDoubt) {
    const detail =
      "Their view is missing or being built, so they may be out of date. Run afterloop status to see why.";
    yield { id: VIEW_IN_DOUBT, title: "These findings cannot be relied on", detail };
  }
  if (deadLetters > 0) {
    const detail = `${counted(deadLetters, "record")} that may belong to this project could not be folded. Run afterloop dead-letters to see why.`;
    yield { id: "dead-letters", title: "Some records were set aside", detail };
  }
}
