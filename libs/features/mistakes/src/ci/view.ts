import { byEventTime, DAY_MS, digest, groupBy } from "@afterloop/events";
import { flakesAmong } from "@afterloop/failures";
import { byWorth, type Summary, trendOf, worthOf } from "../summary.js";
import type { Window } from "../view.js";
import type { Failure, Job, Run } from "./run.js";
import { causeOf, wordingOf } from "./wording.js";

export const CI_VIEW = "ci";

const MISTAKES_SHOWN = 50;
const MAX_EXAMPLES = 3;
const MAX_UNREAD = 50;
const MAX_JOB_MS = 1_800_000;

export interface CiView {
  schema_version: 1;
  mistakes: Summary[];
  /** The latest failed jobs that have no log. */
  unread: (Pick<Job, "id" | "time" | "stage" | "failed_at"> & { run: string })[];
}

export function renderCi(all: Run[], newest: number, { window_days, min_sessions }: Window): CiView {
  const failures = failuresIn(all.filter(({ time }) => time >= newest - window_days * DAY_MS));
  const groups = groupBy(failures, (one) => `ci-${digest(causeOf(one), 8)}`);
  const mistakes = [...groups].map(([id, group]) => summaryOf(id, group, newest, min_sessions));
  return {
    schema_version: 1,
    mistakes: mistakes.sort(byWorth).slice(0, MISTAKES_SHOWN),
    unread: failures
      .filter(({ log }) => !log)
      .slice(-MAX_UNREAD)
      .map(({ run, job: { id, time, stage, failed_at } }) => ({ id, time, stage, failed_at, run: run.id })),
  };
}

/** Oldest first, and without the flaky ones, which are no one's mistake. */
function failuresIn(runs: Run[]): Failure[] {
  const failing = new Set(runs.flatMap(({ jobs }) => jobs.filter(isFailed).map(({ stage }) => stage)));
  const results = runs
    .flatMap((run) => run.jobs.filter(({ stage }) => failing.has(stage)).map((job) => ({ run, job })))
    .sort((a, b) => byEventTime(a.job, b.job));
  const flakes = flakesAmong(results.map(({ job }) => job));
  const failures: Failure[] = [];
  const streaks = new Map<string, Failure[]>();
  for (const { run, job } of results) {
    const line = JSON.stringify([job.workflow, job.stage, job.branch]);
    const streak = streaks.get(line) ?? [];
    if (!isFailed(job)) {
      for (const failure of streak) failure.mendedIn = run;
      streaks.delete(line);
    } else if (!flakes.has(job)) {
      const first = streak[0]?.job ?? job;
      const change = run.end?.item ?? `${job.branch ?? ""}@${first.head_sha?.slice(0, 7)}`;
      const failure = { run, job, change, log: run.logs.find(({ stage }) => stage === job.stage) };
      streaks.set(line, [...streak, failure]);
      failures.push(failure);
    }
  }
  return failures;
}

const isFailed = ({ outcome }: Job): boolean => outcome === "failed";

function summaryOf(id: string, failures: Failure[], newest: number, minChanges: number): Summary {
  const changes = [...groupBy(failures, ({ change }) => change).values()];
  const { title, is_work, advice, quotes_error } = wordingOf(failures, minChanges);
  const recurs = changes.length >= minChanges;
  const ms = failures.reduce((sum, { job }) => sum + Math.min(job.duration_ms ?? 0, MAX_JOB_MS), 0);
  const cost = { calls: failures.length, seconds: Math.round(ms / 1000) };
  const times = failures.map(({ job }) => job.time);
  const examples = changes
    .map((some) => some.at(-1) as Failure)
    .sort((a, b) => Number(!a.log) - Number(!b.log) || byEventTime(b.job, a.job));
  return {
    id,
    source: "ci",
    title,
    is_work,
    count: failures.length,
    sessions: changes.length,
    cost,
    first_seen: times[0] as number,
    last_seen: times.at(-1) as number,
    ...(recurs && { advice, quotes_error }),
    worth: worthOf(cost, recurs ? (advice ? "particular" : "recurring") : "single"),
    trend: trendOf(
      times.map((last) => ({ last, count: 1 })),
      newest,
    ),
    examples: examples.slice(0, MAX_EXAMPLES).map(({ run, job, log, change, mendedIn }) => ({
      session: change,
      tool: job.stage,
      time: job.time,
      command: log?.command,
      error: log?.error || `${job.reason ?? job.stage} failed`,
      url: run.end?.url,
      fixed_by: mendedIn?.end?.subject,
    })),
  };
}
