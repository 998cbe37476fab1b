import { rankOf, type Severity } from "@afterloop/descriptors";
import { counted } from "@afterloop/events";
import type { Observation, Occurrence, Outcome, Window } from "./rule.js";
import type { Run } from "./run.js";

const PLOTTED_RUNS = 40;

/** One run of a rule's population, and what occurred in it. */
export interface Trial {
  run: Run;
  hits: Occurrence[];
}

/** The state of a walk through the population, at one run. */
interface Tally {
  total: number;
  inTail: number;
  runsHitInTail: number;
  tailSize: number;
}

interface Test {
  /** As in "3 of the last 10 `population` `verb`". */
  population: string;
  verb: string;
  minRuns?: number;
  fires(tally: Tally): boolean;
  severity(tail: Trial[]): Severity;
}

/** `hitsIn` gives undefined for a run in which the rule could not have fired. */
export function populationOf({ runs }: Window, hitsIn: (run: Run) => Occurrence[] | undefined): Trial[] {
  const trials: Trial[] = [];
  for (const run of runs) {
    const hits = hitsIn(run);
    if (hits) trials.push({ run, hits });
  }
  return trials;
}

/** Once the test has fired, the finding is active whenever the tail holds an occurrence. */
export function observeRuns({ settings }: Window, trials: Trial[], test: Test): Outcome {
  const tally = { total: 0, inTail: 0, runsHitInTail: 0, tailSize: 0 };
  let openings = 0;
  let active = false;
  trials.forEach(({ hits }, index) => {
    const leaving = index < settings.tail ? 0 : (trials[index - settings.tail] as Trial).hits.length;
    tally.total += hits.length;
    tally.inTail += hits.length - leaving;
    tally.runsHitInTail += Math.sign(hits.length) - Math.sign(leaving);
    tally.tailSize = Math.min(index + 1, settings.tail);
    const wasActive = active;
    active = tally.inTail > 0 && (openings > 0 || test.fires(tally));
    if (active && !wasActive) openings++;
  });
  if (openings === 0) return trials.length < (test.minRuns ?? 0) ? "too_few_runs" : undefined;

  const tail = trials.slice(-settings.tail);
  const hit = trials.filter(({ hits }) => hits.length > 0);
  const guardrails = tail.filter((trial) => markOf(trial) === "guardrail").length;
  const ofTail = `of the last ${tail.length} ${test.population}`;
  return {
    status: active ? "active" : "resolved",
    severity: active ? test.severity(tail) : "info",
    clean_since: active
      ? null
      : (trials[trials.findLastIndex(({ hits }) => hits.length > 0) + 1]?.run.time ?? null),
    fact: active
      ? `${tally.runsHitInTail} ${ofTail} ${test.verb}${guardrails > 0 ? `; in ${guardrails} a guardrail was doing its job` : ""}.`
      : `None ${ofTail} ${test.verb}. Before them, ${hit.length} did.`,
    frequency: `${counted(tally.total, "time")} in ${counted(trials.length, "run")}`,
    counts: { occurrences: tally.total, population: trials.length, reopened: openings - 1 },
    recent: trials.slice(-PLOTTED_RUNS).map(markOf),
    occurrences: hit.flatMap(({ hits }) => hits),
  };
}

function markOf({ hits }: Trial): "clean" | "guardrail" | "anomaly" {
  if (hits.length === 0) return "clean";
  return hits.every(({ nature }) => nature === "guardrail") ? "guardrail" : "anomaly";
}

/** Fires on a share of the tail, and is a warning only if anomalies alone reach that share. */
export function byShare(threshold: {
  share: number;
  min_runs: number;
}): Pick<Test, "minRuns" | "fires" | "severity"> {
  const { share, min_runs } = threshold;
  return {
    minRuns: min_runs,
    fires: ({ runsHitInTail, tailSize }) => tailSize >= min_runs && runsHitInTail / tailSize >= share,
    severity: (tail) =>
      tail.filter((trial) => markOf(trial) === "anomaly").length / tail.length >= share ? "warning" : "info",
  };
}

export function worstOf(tail: Trial[]): Severity {
  return tail
    .flatMap(({ hits }) => hits.map(({ severity = "info" }) => severity))
    .reduce((worst, severity) => (rankOf(severity) > rankOf(worst) ? severity : worst), "info");
}

/** A stretch in which one item was in trouble. It has no end while the item still is. */
export interface Episode {
  item: string;
  start: number;
  end?: number;
  occurrences: Occurrence[];
}

/** An item rule is active while any episode is. `trouble` continues "2 open items have". */
export function observeItems(episodes: Episode[], items: number, trouble: string): Observation | undefined {
  if (episodes.length === 0) return undefined;
  const ordered = episodes.toSorted((a, b) => a.start - b.start);
  let openings = 0;
  let clean = Number.NEGATIVE_INFINITY;
  for (const { start, end = Number.POSITIVE_INFINITY } of ordered) {
    if (start > clean) openings++;
    clean = Math.max(clean, end);
  }
  const open = [...new Set(ordered.filter(({ end }) => end === undefined).map(({ item }) => item))];
  const affected = new Set(ordered.map(({ item }) => item)).size;
  const named = `${open.slice(0, 5).join(", ")}${open.length > 5 ? ` and ${open.length - 5} more` : ""}`;
  const occurrences = ordered.flatMap((episode) => episode.occurrences).sort((a, b) => a.time - b.time);
  const active = open.length > 0;
  return {
    status: active ? "active" : "resolved",
    severity: active ? "warning" : "info",
    clean_since: active ? null : clean,
    fact: active
      ? `${counted(open.length, "open item")} ${open.length === 1 ? "has" : "have"} ${trouble}: ${named}.`
      : `${counted(affected, "item")} had ${trouble}. Each has since been approved or closed.`,
    frequency: `${affected} of ${counted(items, "item")}`,
    counts: { occurrences: occurrences.length, population: items, reopened: openings - 1 },
    recent: ordered.slice(-PLOTTED_RUNS).map(({ end }) => (end === undefined ? "anomaly" : "clean")),
    occurrences,
  };
}
