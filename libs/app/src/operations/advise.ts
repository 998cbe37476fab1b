import { storedName } from "@afterloop/events";
import { type Advised, adviceFor } from "@afterloop/lessons";
import { type AdvisedView, advisedView } from "@afterloop/mistakes";
import { z } from "zod";
import { defineAppOperation } from "../context.js";

export const advise = defineAppOperation({
  name: "advise",
  summary: "get the accepted advice for a call that has just failed, if the project has any",
  scope: "read",
  forAgents: true,
  method: "POST",
  command: false,
  tool: "advise",
  input: z.object({
    session: storedName.optional().describe("a session gets each mistake's advice once"),
    tool: z.string().default("Bash").describe("the tool that failed"),
    command: z.string().optional().describe("of a shell call"),
    error: z.string().describe("what the call printed"),
    exit_code: z.int().optional(),
  }),
  output: z.object({ text: z.string(), mistakes: z.array(z.string()) }),
  async run({ session, ...failure }, context): Promise<Advised> {
    const none = { text: "", mistakes: [] };
    const { project, settings } = context;
    if (!settings.lessons.enabled) return none;
    const advised = adviceFor(failure, await context.advice(), {
      project,
      session,
      holdout: settings.lessons.holdout,
    });
    if (!advised || session === undefined) return advised ?? none;

    const [mistake = ""] = advised.mistakes;
    // The view has what other processes gave, but not yet what this one just did.
    const given = JSON.stringify([project, session, mistake]);
    if (context.app.advised.has(given)) return none;
    context.app.advised.set(given, true);
    if ((await context.view<AdvisedView>(advisedView(session)))?.mistakes?.includes(mistake)) return none;
    context.journal({ type: "advice.given", session, mistake });
    return advised;
  },
});
