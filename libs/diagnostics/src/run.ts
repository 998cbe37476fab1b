import { byEventTime, type Event } from "@afterloop/events";

/** Bounds a run's entry, however many events name it. The earliest of each kind are kept. */
const MAX_OF_A_KIND = 50;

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
  fallbacks?: Kept<"llm.called">[];
  rateLimits?: Kept<"llm.waited">[];
  /** Cost is in billionths of a dollar, so that the sum does not depend on the order of its terms. */
  usage?: { tokens: number; cost: number };
  signalled?: true;
}

function add<Entry extends { time: number; id: string }>(
  entries: Entry[] | undefined,
  entry: Entry,
): Entry[] {
  return entries ? [...entries, entry].sort(byEventTime).slice(0, MAX_OF_A_KIND) : [entry];
}

function kept<One extends Event<RunEventType>>(event: One): Omit<One, "type" | "project" | "run"> {
  // JSON leaves these out, and copying is several times quicker than omitting.
  return { ...event, type: undefined, project: undefined, run: undefined };
}

export function record(run: Run, event: Event<RunEventType>): void {
  run.time = Math.max(run.time, event.time);
  switch (event.type) {
    case "run.finished":
      if (!run.end || byEventTime(run.end, event) < 0) run.end = kept(event);
      break;
    case "stage.finished":
      run.stages = add(run.stages, kept(event));
      break;
    case "guardrail.skipped":
      run.skips = add(run.skips, kept(event));
      break;
    case "review.verdict":
      run.verdicts = add(run.verdicts, kept(event));
      break;
    case "escalation.raised":
      run.escalations = add(run.escalations, kept(event));
      break;
    case "review.signal":
      run.signalled = true;
      break;
    case "llm.waited":
      if (event.status === 429) run.rateLimits = add(run.rateLimits, kept(event));
      break;
    case "llm.called":
      run.usage ??= { tokens: 0, cost: 0 };
      run.usage.tokens += (event.input_tokens ?? 0) + (event.output_tokens ?? 0);
      run.usage.cost += Math.round((event.cost_usd ?? 0) * 1e9);
      if (event.fallback_from) run.fallbacks = add(run.fallbacks, kept(event));
  }
}

export function stagesNamed(run: Run, stage: string): Stage[] {
  return run.stages?.filter((one) => one.stage === stage) ?? [];
}

/** Two sources may report one skip, each with a part of the detail. */
export function skipOf(run: Run, stage: string): Skip | undefined {
  const skips = run.skips?.filter((one) => one.stage === stage) ?? [];
  const reason = skips.at(-1)?.reason;
  return reason === undefined
    ? undefined
    : Object.assign({}, ...skips.filter((one) => one.reason === reason));
}

/** A verdict that names no commit is dropped where the run has the same one in full. */
export function verdictsOf({ verdicts = [] }: Run): Verdict[] {
  return verdicts.filter(
    (one) =>
      one.head_sha ||
      !verdicts.some((other) => other.head_sha && other.item === one.item && other.verdict === one.verdict),
  );
}
