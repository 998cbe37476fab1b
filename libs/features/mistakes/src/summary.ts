import { compareText, DAY_MS } from "@afterloop/events";
import type { Example, Group } from "./groups.js";

const TREND_WEEKS = 8;
/** The time that weighs as much as one wasted call. */
const SECONDS_PER_CALL = 20;
/** The share of its cost that is likely to be saved: by a sentence of the project's own, a general one, or none yet. */
const PREVENTABLE = { particular: 1, general: 0.25, recurring: 0.05, single: 0.01 };

/** A group as people see it, before any decision. */
export interface Summary {
  id: string;
  title: string;
  /** Tests, checks and searches that did their job, and calls that were stopped. */
  is_work: boolean;
  count: number;
  sessions: number;
  first_seen: number;
  last_seen: number;
  cost: { calls: number; seconds: number };
  /** What preventing it would save, in calls. The list is in this order. */
  worth: number;
  /** Its failures in each of the weeks up to the project's newest event. */
  trend: number[];
  /** `fixed_by` is the subject of the commit on which the job then passed. */
  examples: (Example & { url?: string; fixed_by?: string })[];
  fix?: { kind: "instead" | "first"; command: string; sessions: number };
  advice?: string;
  /** The advice repeats words of an error, a log or a review, so a person must give them to accept it. */
  quotes_error?: true;
  /** The form that failed has since worked. */
  stale?: true;
  advised?: Group["advised"];
  /** Where it was seen, if not in sessions. `sessions` then counts pull requests or branches. */
  source?: "ci" | "reviews";
}

export function worthOf({ calls, seconds }: Summary["cost"], sentence: keyof typeof PREVENTABLE): number {
  return Math.round((calls + seconds / SECONDS_PER_CALL) * PREVENTABLE[sentence] * 100) / 100;
}

export function trendOf(visits: { last: number; count: number }[], newest: number): number[] {
  const trend = Array<number>(TREND_WEEKS).fill(0);
  for (const { last, count } of visits) {
    const week = TREND_WEEKS - 1 - Math.floor(Math.max(0, newest - last) / (7 * DAY_MS));
    if (week >= 0) (trend[week] as number) += count;
  }
  return trend;
}

export function byWorth(a: Summary, b: Summary): number {
  return b.worth - a.worth || b.last_seen - a.last_seen || compareText(a.id, b.id);
}
