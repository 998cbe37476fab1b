import { type Context, defineOperation } from "@afterloop/descriptors";
import { storedName, table } from "@afterloop/events";
import { z } from "zod";
import { effectsOf } from "./effects.js";
import { deliver } from "./holdout.js";
import { describeInterval } from "./interval.js";
import { describePooled, pool, unitsToVerdict } from "./pooling.js";
import { type Lesson, selectLessons } from "./select.js";
import type { OwnSettings } from "./settings.js";
import type { Effect } from "./trials.js";
import { PIPELINE_VIEW, parseSignals, SESSION_VIEW, viewForStage, windowOf } from "./view.js";

export const getLessons = defineOperation({
  name: "lessons",
  summary: "get the block of lessons for a prompt: what this project's agents keep getting wrong",
  scope: "read",
  forAgents: true,
  tool: "lessons",
  input: z.object({
    stage: z
      .string()
      .min(1)
      .describe("the stage that is about to run: generation, autofix, or session for a coding agent"),
    run: storedName.optional().describe("journal that this run loaded the lessons"),
    item: storedName.optional().describe("the work item of that run"),
    session: storedName.optional().describe("for stage session: journal that this session began"),
    max_tokens: z.int().min(0).optional().describe("give nothing rather than exceed this"),
  }),
  output: z.object({
    lessons: z.array(z.object({ id: z.string(), count: z.int(), text: z.string() })),
    text: z.string(),
    held_out: z.array(z.string()).optional(),
  }),
  async run(reader, context: Context<OwnSettings>) {
    const { now, settings } = context;
    const view = viewForStage(reader.stage, settings.lessons);
    if (!view) return { lessons: [], text: "" };
    const [signals, advice] = await Promise.all([context.view(view, parseSignals), context.advice()]);
    const block = selectLessons(signals ?? [], settings.lessons, {
      now,
      advice,
      maxTokens: reader.max_tokens,
    });
    return deliver(block, reader, context);
  },
  describe: ({ text }) => text,
});

const arm = z.object({ units: z.int(), hits: z.int() });
export const verdict = z.enum(["helps", "harms", "no_effect", "undecided"]);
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
  async run(_, context: Context<OwnSettings>) {
    const effects = await effectsOf(context);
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

/** Those of pipelines and of sessions that are in prompts now, before any holdout. */
export async function currentLessons(context: Context<OwnSettings>): Promise<Lesson[]> {
  const settings = context.settings.lessons;
  if (!settings.enabled) return [];
  const windows = await Promise.all([PIPELINE_VIEW, SESSION_VIEW].map((name) => windowOf(context, name)));
  return windows.flatMap(({ signals }) => selectLessons(signals, settings, { now: context.now }).lessons);
}
