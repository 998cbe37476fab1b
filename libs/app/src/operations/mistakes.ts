// One list to review: each mistake with its deny rule and its measured effect.
import type { Context } from "@afterloop/descriptors";
import { lessonIdOf } from "@afterloop/failures";
import { effectsOf, verdict } from "@afterloop/lessons";
import { type Mistake, type MistakeList, mistakesOf, STATUSES } from "@afterloop/mistakes";
import { rulesOf } from "@afterloop/redirects";
import { z } from "zod";
import { defineAppOperation } from "../context.js";
import { describeBacktest, describeMistakes } from "../mistakes-text.js";
import type { OwnSections } from "../settings/settings.js";

const REASONS = ["stale", "harms", "no_effect"] as const;

export interface Reviewable extends Mistake {
  /** The redirect rule that would stop it before the call. */
  rule?: { id: string; status: string; before: string; after: string };
  verdict?: z.output<typeof verdict>;
  /** Why its accepted advice had better be retired. */
  retire?: (typeof REASONS)[number];
}

export type Review = Omit<MistakeList, "mistakes"> & { mistakes: Reviewable[] };

const instant = z.number().describe("epoch milliseconds");
const mark = z.literal(true).optional();

const mistake: z.ZodType<Reviewable> = z.object({
  id: z.string(),
  title: z.string(),
  status: z.enum(STATUSES),
  is_work: z.boolean(),
  count: z.int(),
  sessions: z.int(),
  first_seen: instant,
  last_seen: instant,
  cost: z.object({ calls: z.int(), seconds: z.int() }),
  worth: z.number(),
  trend: z.array(z.int()).describe("failures in each of the latest weeks, oldest first"),
  examples: z.array(
    z.object({
      session: z.string(),
      tool: z.string(),
      command: z.string().optional(),
      error: z.string(),
      time: instant,
      url: z.string().optional(),
      fixed_by: z.string().optional().describe("the subject of the commit on which the job then passed"),
    }),
  ),
  fix: z.object({ kind: z.enum(["instead", "first"]), command: z.string(), sessions: z.int() }).optional(),
  advice: z.string().optional().describe("the proposed or accepted sentence"),
  source: z.enum(["ci", "reviews"]).optional().describe("sessions then counts pull requests or branches"),
  quotes_error: mark,
  stale: mark,
  not_working: mark,
  advised: z.object({ sessions: z.int(), recurred: z.int() }).optional(),
  decided: z.object({ by: z.string(), at: instant }).optional(),
  rule: z.object({ id: z.string(), status: z.string(), before: z.string(), after: z.string() }).optional(),
  verdict: verdict.optional(),
  retire: z.enum(REASONS).optional(),
});

export function isRecurring({ is_work, status, sessions }: Mistake): boolean {
  return !is_work && status !== "dismissed" && (sessions > 1 || status !== "seen");
}

export async function reviewOf(context: Context<OwnSections>): Promise<Review> {
  const [list, { candidates }, effects] = await Promise.all([
    mistakesOf(context),
    rulesOf(context),
    effectsOf(context),
  ]);
  const mistakes = list.mistakes.map((one): Reviewable => {
    const rule = candidates.find((candidate) => candidate.mistake === one.id);
    const verdict = effects.find(({ id }) => id === lessonIdOf(one.id))?.verdict;
    const reason = one.stale ? "stale" : REASONS.find((word) => word === verdict);
    return {
      ...one,
      verdict,
      retire: one.status === "accepted" ? reason : undefined,
      rule: rule && { id: rule.id, status: rule.status, before: rule.before, after: rule.after },
    };
  });
  return { ...list, mistakes };
}

export const getMistakes = defineAppOperation({
  name: "mistakes",
  summary: "show what the project's agents keep getting wrong, ranked by what preventing it would save",
  scope: "read",
  input: z.object({
    all: z.boolean().optional().describe("also ordinary work, and what was dismissed"),
    backtest: z.boolean().optional().describe("estimate what the advice would have met in this history"),
  }),
  output: z.object({
    mistakes: z.array(mistake),
    backtest: z.object({
      of_failures: z.int(),
      failures: z.int(),
      sessions: z.int(),
      calls: z.int(),
      seconds: z.int(),
      with_fix: z.int(),
      recovered: z.int(),
      followed: z.int(),
    }),
    untrusted: z.array(z.object({ key: z.string(), decisions: z.int() })),
  }),
  async run({ all }, context): Promise<Review> {
    const review = await reviewOf(context);
    const isShown = ({ is_work, status }: Mistake): boolean => all || !(is_work || status === "dismissed");
    return { ...review, mistakes: review.mistakes.filter(isShown) };
  },
  describe: (review, { project, input }) =>
    input.backtest
      ? describeBacktest(review.backtest)
      : describeMistakes(review, { project, limit: input.all ? undefined : 15 }),
});
