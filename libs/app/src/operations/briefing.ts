import { getLessons } from "@afterloop/lessons";
import { mistakesOf } from "@afterloop/mistakes";
import { listRules } from "@afterloop/redirects";
import { z } from "zod";
import { defineAppOperation } from "../context.js";
import type { Briefing } from "../snapshot/briefing.js";

/** Unlike `lessons`, it fails while the store is away, so that no empty answer replaces a good snapshot. */
const lesson = z.object({ id: z.string(), count: z.int(), text: z.string() });

export const getBriefing = defineAppOperation({
  name: "briefing",
  summary:
    "get what hooks need to start a session: its lessons before any holdout, and what waits for a decision",
  scope: "read",
  command: false,
  input: z.object({}),
  output: z.object({
    lessons: z.array(lesson),
    advice: z.array(lesson).describe("all that is accepted, for after a failure"),
    text: z.string(),
    holdout: z.number(),
    waiting: z.object({ mistakes: z.int(), rules: z.int() }),
  }),
  async run(_, context): Promise<Briefing> {
    const [{ lessons, text }, advice, { candidates }, { mistakes }] = await Promise.all([
      getLessons.run({ stage: "session" }, context),
      context.advice(),
      listRules.run({}, context),
      mistakesOf(context),
    ]);
    const waiting = {
      mistakes: mistakes.filter(({ status }) => status === "proposed").length,
      rules: candidates.filter(({ status }) => status === "pending").length,
    };
    const { enabled, holdout } = context.settings.lessons;
    return { lessons, text, advice: enabled ? advice : [], holdout, waiting };
  },
});
