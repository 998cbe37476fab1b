import { type Context, defineOperation } from "@afterloop/descriptors";
import { storedName } from "@afterloop/events";
import { z } from "zod";
import { checkCommand, type GateRule, type GateVerdict, parseDenyRules } from "./gate.js";
import type { OwnSettings } from "./settings.js";
import { RULES_VIEW } from "./view.js";

export const patternFields = {
  id: z.string(),
  match: z.array(z.string()),
  flag: z.string().optional(),
  in_bundle: z.boolean().optional(),
  to: z.array(z.string()),
};

const mode = z.enum(["deny", "rewrite"]);

const verdict: z.ZodType<GateVerdict> = z.union([
  z.object({ decision: z.literal("pass") }),
  z.object({ decision: mode, command: z.string(), rule: z.string(), reason: z.string() }),
]);

async function gateRulesOf({ view, settings }: Context<OwnSettings>): Promise<GateRule[]> {
  return [...settings.redirects.rewrite.rules, ...((await view(RULES_VIEW, parseDenyRules)) ?? [])];
}

/** The verdict by these rules. With a session, a firing is journaled. */
export function judge(
  { command, session }: { command: string; session?: string },
  rules: readonly GateRule[],
  journal: Context["journal"],
): GateVerdict {
  const verdict = checkCommand(command, rules);
  if (verdict.decision !== "pass" && session !== undefined)
    journal({ type: "gate.fired", session, rule: verdict.rule, mode: verdict.decision });
  return verdict;
}

export const check = defineOperation({
  name: "check",
  summary: "check a shell command against the project's rules, without running it",
  scope: "read",
  forAgents: true,
  method: "POST",
  command: "rules check",
  arguments: ["command..."],
  tool: "check_command",
  input: z.object({
    command: z.string().describe("the command line; in a shell, put it in quotes or after --"),
    session: storedName.optional().describe("journal a firing for this session"),
  }),
  output: verdict,
  run: async (input, context: Context<OwnSettings>) =>
    judge(input, await gateRulesOf(context), context.journal),
  describe: ({ decision, reason }) => (decision === "pass" ? "pass" : `${decision}: ${reason}`),
});

export const getGateRules = defineOperation({
  name: "gate",
  summary: "get the rules in force, for a client that checks commands itself",
  scope: "read",
  forAgents: true,
  command: false,
  input: z.object({}),
  output: z.object({ rules: z.array(z.object({ ...patternFields, mode })) }),
  run: async (_, context: Context<OwnSettings>) => ({ rules: await gateRulesOf(context) }),
});
