import { getLessons } from "@afterloop/lessons";
import { listRules } from "@afterloop/redirects";
import { z } from "zod";
import { defineAppOperation } from "../context.js";
import type { Briefing } from "../snapshot/briefing.js";

/** Unlike `lessons`, it fails while the store is away, so that no empty answer replaces a good snapshot. */
export const getBriefing = defineAppOperation({
  name: "briefing",
  summary:
    "get what hooks need to start a session: its lessons before any holdout, and what waits for a decision",
  scope: "read",
  command: false,
  input: z.object({}),
  output: z.object({
    lessons: z.array(z.object({ id: z.string(), count: z.int(), text: z.string() })),
    text: z.string(),
    holdout: z.number(),
    waiting: z.int(),
  }),
  async run(_, context): Promise<Briefing> {
    const [{ lessons, text }, { candidates }] = await Promise.all([
      getLessons.run({ stage: "session" }, context),
      listRules.run({}, context),
    ]);
    const waiting = candidates.filter(({ status }) => status === "pending").length;
    return { lessons, text, holdout: context.settings.lessons.holdout, waiting };
  },
});
