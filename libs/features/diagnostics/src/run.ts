import { byEventTime, type Event, shortId } from "@afterloop/events";

/** Bounds a run's entry, however many events name it. The earliest of each kind are kept, and failed stages before others. */
const MAX_OF_A_KIND = 50;
/** Of stages that name their commit, since one matrix can have 256. */
const MAX_JOBS = 300;

export const RUN_EVENTS = [
  "run.finished",
  "stage.finished",
  "guardrail.skipped",
  "review.signal",
  "review.verdict",
  "llm.called",
  "llm.waited",
  "escalation.raised",
] as const;

type RunEventType = (typeof RUN_EVENTS)[number];
type Kept<Type extends RunEventType> = Omit<Event<Type>, "type" | "project" | "run">;
export type Stage = Kept<"stage.finished">;
export type Skip = Kept<"guardrail.skipped">;
export type Verdict = Kept<"review.verdict">;
export type Escalation = Kept<"escalation.raised">;

/** All that the rules need to know of one run. Lists are in the order of event time. */
export interface Run {
  id: string;
  /** Of its latest event. */
  time: number;
  end?: Kept<"run.finished">;
  stages?: Stage[];
  skips?: Skip[];
  verdicts?: Verdict[];
  escalations?: Escalation[];
  fallbacks?: Omit<Kept<"llm.called">, "model">[];
  rateLimits?: Omit<Kept<"llm.waited">, "status">[];
  /** Cost is in billionths of a dollar, so that the sum does not depend on the order of its terms. */
  usage?: { tokens: number; cost: number };
  signalled?: true;
}

function add<Entry extends { time: number; id: string; outcome?: string }>(
  entries: Entry[] | undefined,
  entry: Entry,
  limit = MAX_OF_A_KIND,
): Entry[] {
  if (!entries) return [entry];
  entries.splice(entries.findLastIndex((other) => byEventTime(other, entry) <= 0) + 1, 0, entry);
  if (entries.length <= limit) return entries;
  // If all have failed, this is -1, which is the last too.
  const lastSpare = entries.findLastIndex(({ outcome }) => outcome !== "failed");
  entries.splice(lastSpare, 1);
  return entries;
}

export function record(run: Run, event: Event<RunEventType>): void {
  const { time } = event;
  run.time = Math.max(run.time, time);
  switch (event.type) {
    case "run.finished": {
      const { outcome, workflow, item, url } = event;
      const end = { id: shortId(event.id), time, outcome, workflow, item, url };
      if (!run.end || byEventTime(run.end, end) < 0) run.end = end;
      break;
    }
    case "stage.finished": {
      const { stage, outcome, duration_ms, item, reason, delivered, head_sha, workflow, series } = event;
      const id = shortId(event.id);
      const kept = {
        id,
        time,
        stage,
        outcome,
        duration_ms,
        item,
        reason,
        delivered,
        head_sha,
        workflow,
        series,
      };
      run.stages = add(run.stages, kept, head_sha ? MAX_JOBS : undefined);
      break;
    }
    case "guardrail.skipped": {
      const { stage, reason, rules, item, source, hidden_files } = event;
      const id = shortId(event.id);
      run.skips = add(run.skips, { id, time, stage, reason, rules, item, source, hidden_files });
      break;
    }
    case "review.verdict":
      run.verdicts = add(run.verdicts, verdictOf(event));
      break;
    case "escalation.raised": {
      const { item, stage, reason, rules } = event;
      run.escalations = add(run.escalations, { id: shortId(event.id), time, item, stage, reason, rules });
      break;
    }
    case "review.signal":
      run.signalled = true;
      break;
    case "llm.waited":
      if (event.status === 429)
        run.rateLimits = add(run.rateLimits, { id: shortId(event.id), time, wait_ms: event.wait_ms });
      break;
    case "llm.called": {
      const { stage, provider, fallback_from, fallback_reason } = event;
      run.usage ??= { tokens: 0, cost: 0 };
      run.usage.tokens += (event.input_tokens ?? 0) + (event.output_tokens ?? 0);
      run.usage.cost += Math.round((event.cost_usd ?? 0) * 1e9);
      if (!fallback_from) break;
      const id = shortId(event.id);
      run.fallbacks = add(run.fallbacks, { id, time, stage, provider, fallback_from, fallback_reason });
    }
  }
}

function verdictOf(event: Event<"review.verdict">): Verdict {
  return {
    id: shortId(event.id),
    time: event.time,
    item: event.item,
    verdict: event.verdict,
    head_sha: event.head_sha,
    attempt: event.attempt,
    withheld_from: event.withheld_from,
    withheld_for: event.withheld_for,
    evidence_state: event.evidence_state,
    diff_truncated: event.diff_truncated,
    unreviewed_files: event.unreviewed_files,
    reviewer: event.reviewer,
  };
}

/** Neither a success nor a failure. */
export function isCutShort(result: { outcome: string } | undefined): boolean {
  return result?.outcome === "cancelled" || result?.outcome === "timed_out";
}

export function stagesNamed(run: Run, stage: string): Stage[] {
  return run.stages?.filter((one) => one.stage === stage) ?? [];
}

/** Two sources may report one skip, each with a part of the detail. */
export function skipOf({ skips }: Run, stage: string): Skip | undefined {
  const last = skips?.findLast((one) => one.stage === stage);
  return last && skips?.filter((one) => one.stage === stage && one.reason === last.reason).reduce(overlaid);
}

/** The later report, with the earlier one's detail where it has none of its own. */
export function overlaid<Later extends Skip>(earlier: Skip, later: Later): Later {
  return {
    ...later,
    rules: later.rules ?? earlier.rules,
    item: later.item ?? earlier.item,
    source: later.source ?? earlier.source,
    hidden_files: later.hidden_files ?? earlier.hidden_files,
  };
}

/** A forge's reviews of one item are gathered under the name of a run, which has no end. */
export function isOnlyReviews({ end, stages, verdicts }: Run): boolean {
  return !end && !stages && Boolean(verdicts?.every(({ reviewer }) => reviewer));
}

/** A comment is no verdict. One that names no commit is dropped where the run has the same one in full. */
export function verdictsOf(run: Run): Verdict[] {
  const verdicts = run.verdicts?.filter(({ verdict }) => verdict !== "commented") ?? [];
  if (verdicts.length < 2) return verdicts;
  return verdicts.filter(
    (one) =>
      one.head_sha ||
      !verdicts.some((other) => other.head_sha && other.item === one.item && other.verdict === one.verdict),
  );
}
