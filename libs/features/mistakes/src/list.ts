import type { Context } from "@afterloop/descriptors";
import { groupBy } from "@afterloop/events";
import { CI_VIEW, type CiView } from "./ci/view.js";
import { type Decision, decisionsOf } from "./decisions.js";
import { type Backtest, noBacktest } from "./evidence.js";
import { REVIEWS_VIEW, type ReviewsView } from "./reviews.js";
import type { OwnSettings } from "./settings.js";
import { byWorth, type Summary } from "./summary.js";
import { MISTAKES_VIEW, type MistakesView } from "./view.js";

/** Advice is not working once this many sessions, and this share of them, have made the mistake after reading it. */
const NOT_WORKING = { sessions: 3, share: 0.25 };

export const STATUSES = ["seen", "proposed", "accepted", "dismissed", "retired"] as const;
const DECIDED = {
  "mistake.accepted": "accepted",
  "mistake.dismissed": "dismissed",
  "mistake.retired": "retired",
} as const;

export interface Mistake extends Summary {
  status: (typeof STATUSES)[number];
  decided?: { by: string; at: number };
  not_working?: true;
}

export interface MistakeList {
  mistakes: Mistake[];
  backtest: Backtest & { of_failures: number };
  /** The keys whose decisions are passed over. */
  untrusted: { key: string; decisions: number }[];
}

/** Every group in the views, ranked, and then each decided mistake that has left them. */
export async function mistakesOf(context: Context<OwnSettings>): Promise<MistakeList> {
  const [view, ci, reviews, { latest, untrusted }] = await Promise.all([
    context.view<MistakesView>(MISTAKES_VIEW),
    context.view<CiView>(CI_VIEW),
    context.view<ReviewsView>(REVIEWS_VIEW),
    decisionsOf(context),
  ]);
  const summaries = [view, ci, reviews]
    .flatMap((one) => one?.mistakes ?? [])
    .sort((a, b) => Number(a.is_work) - Number(b.is_work) || byWorth(a, b));
  const gone = [...latest.values()].filter(({ mistake }) => !summaries.some(({ id }) => id === mistake));
  return {
    mistakes: [...summaries, ...gone.map(withoutEvidence)].map((one) =>
      withDecision(one, latest.get(one.id)),
    ),
    backtest: { ...(view?.backtest ?? noBacktest()), of_failures: view?.failures ?? 0 },
    untrusted: [...groupBy(untrusted, ({ key }) => key)].map(([key, { length }]) => ({
      key,
      decisions: length,
    })),
  };
}

function withoutEvidence({ mistake: id, title, time }: Decision): Summary {
  return {
    id,
    title,
    is_work: false,
    count: 0,
    sessions: 0,
    first_seen: time,
    last_seen: time,
    cost: { calls: 0, seconds: 0 },
    worth: 0,
    trend: [],
    examples: [],
  };
}

function withDecision(summary: Summary, decision: Decision | undefined): Mistake {
  if (!decision) return { ...summary, status: summary.advice && !summary.stale ? "proposed" : "seen" };
  const decided = {
    ...summary,
    status: DECIDED[decision.type],
    decided: { by: decision.by, at: decision.time },
  };
  if (decided.status !== "accepted") return decided;
  const { sessions = 0, recurred = 0 } = summary.advised ?? {};
  const isNotWorking = recurred >= Math.max(NOT_WORKING.sessions, sessions * NOT_WORKING.share);
  return {
    ...decided,
    is_work: false,
    advice: decision.text,
    quotes_error: undefined,
    not_working: isNotWorking || undefined,
  };
}
