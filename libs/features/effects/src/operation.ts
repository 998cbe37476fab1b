import type { AdviceSettings } from "@afterloop/advice";
import { type Context, defineOperation } from "@afterloop/descriptors";
import { table } from "@afterloop/events";
import { z } from "zod";
import { describeInterval } from "./interval.js";
import { describePooled, pool, unitsToVerdict } from "./pooling.js";
import { readEffects } from "./projections.js";
import type { Effect } from "./trials.js";

const arm = z.object({ units: z.int(), hits: z.int() });
const verdict = z.enum(["helps", "harms", "no_effect", "undecided"]);
export const pooled = z.object({
  verdict,
  deliver: arm,
  holdout: arm,
  interval: z.tuple([z.number(), z.number()]),
  more_units: z.int().optional().describe("that a verdict would take, if the rates stay as they are"),
});

export const getEffects = defineOperation({
  name: "effects",
  summary: "show what each lesson changed, measured against a holdout",
  scope: "read",
  input: z.object({}),
  output: z.object({
    effects: z.array(pooled.extend({ id: z.string(), first_seen: z.number(), last_seen: z.number() })),
    pooled: pooled.optional().describe("all of them together"),
  }),
  async run(_, context: Context<AdviceSettings>) {
    const effects = await readEffects(context);
    return {
      effects: effects.map(({ examples: _examples, ...one }) => ({
        ...one,
        more_units: unitsToVerdict(one),
      })),
      pooled: pool([effects]),
    };
  },
  describe({ effects, pooled }, { settings }) {
    if (pooled) return `${effectsTable(effects)}\n\n${describePooled(pooled)}`;
    return settings.lessons.holdout > 0
      ? "No unit that was served a lesson has ended yet."
      : "Nothing is measured. Set lessons.holdout in afterloop.yaml, to 0.5 for the quickest answer.";
  },
});

export function effectsTable(effects: Omit<Effect, "examples">[]): string {
  return table([
    ["LESSON", "VERDICT", "MISTAKES WITH IT", "WITHOUT", "DIFFERENCE"],
    ...effects.map(({ id, verdict, deliver, holdout, interval }) => [
      id,
      verdict,
      `${deliver.hits} of ${deliver.units}`,
      `${holdout.hits} of ${holdout.units}`,
      describeInterval(interval),
    ]),
  ]);
}
