import { counted } from "@afterloop/events";
import { describeInterval, type Effect } from "@afterloop/lessons";
import type { Finding } from "./findings.js";

/** A finding for each lesson that harms or does nothing. Removing the lesson resolves it. */
export function effectFindings(effects: Effect[], isInUse: (lesson: string) => boolean): Finding[] {
  return effects.flatMap(({ id, verdict, deliver, holdout, interval, first_seen, last_seen }): Finding[] => {
    if (verdict !== "harms" && verdict !== "no_effect") return [];
    const [harms, active] = [verdict === "harms", isInUse(id)];
    const rule = harms ? "lesson-harms" : "lesson-no-effect";
    const population = deliver.units + holdout.units;
    return [
      {
        key: `${rule}:${id}`,
        id: rule,
        category: "lessons",
        title: `The lesson ${id} ${harms ? "makes its mistake more frequent" : "has no effect"}`,
        severity: harms && active ? "warning" : "info",
        status: active ? "active" : "resolved",
        first_seen,
        last_seen,
        clean_since: active ? null : last_seen,
        fact: `The mistake occurred in ${deliver.hits} of ${deliver.units} units with it, and ${holdout.hits} of ${holdout.units} without: ${describeInterval(interval)}.`,
        hypothesis: harms
          ? "The sentence draws the model towards what it forbids."
          : "The model does not act on the sentence.",
        impact: "It takes a place in every prompt. To remove it, set it to null under lessons.catalogue.",
        frequency: `over ${counted(population, "unit")}`,
        evidence: [],
        lever: null,
        counts: { occurrences: deliver.hits + holdout.hits, population, reopened: 0 },
      },
    ];
  });
}
