import { storedName } from "@afterloop/events";
import { historyView, parseHistory, TIERS } from "@afterloop/tiers";
import { z } from "zod";
import { defineAppOperation } from "../context.js";
import type { Routed } from "../router.js";

const tier = z.enum(TIERS);

/** Here and not in the feature, since it remembers this process's latest turns. */
export const route = defineAppOperation({
  name: "route",
  summary: "pick the model tier for a turn, and record it",
  scope: "read",
  forAgents: true,
  method: "POST",
  arguments: ["text"],
  input: z.object({
    text: z.string().describe("the message, which is never logged"),
    session: storedName.describe("the thread that it belongs to"),
    origin: z.string().optional().describe("who wrote it; only a user's message gets floors (default: user)"),
    pin: tier.optional().describe("use this tier whatever the text"),
    after_question: z
      .boolean()
      .optional()
      .describe('the assistant has just asked something, so "ok" asks for work'),
    turn: storedName.optional().describe("an id for the turn, so that a repeat counts once"),
  }),
  output: z.object({
    tier,
    intrinsic_tier: tier,
    rule: z.string(),
    turn: z.string(),
    score: z.number().default(0).describe("it rises with difficulty"),
  }) as z.ZodType<Routed>,
  async run(message, { app, project, now, view, rights }) {
    app.backend.refreshSettings();
    const session = storedName.safeParse(message.session).data;
    const shared = session ? await view(historyView(session), parseHistory) : undefined;
    const { tiers } = app.sections(project);
    const scorer = app.scorers.of(tiers, app.settings);
    const routed = app.router.choose(message, { project, now, tiers, scorer }, shared);
    if (rights.scopes.includes("publish"))
      app.router.record(app.router.eventOf(routed, message.session, now), project);
    return routed;
  },
  describe: ({ tier, rule }) => `${tier} (${rule})`,
});
