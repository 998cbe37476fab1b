import { type Context, defineOperation, type Operation } from "@afterloop/descriptors";
import { AfterloopError, counted } from "@afterloop/events";
import { shellWord } from "@afterloop/shell";
import { z } from "zod";
import type { Rule } from "./candidates.js";
import { type DecisionType, decisionEvent, ruleFromExample } from "./decisions.js";
import { patternFields } from "./gate-operations.js";
import { scopeOf } from "./pattern.js";
import { type Candidate, type RulesView, rulesOf } from "./view.js";

const rule = z.object({
  ...patternFields,
  shape: z.enum(["flag-drop", "token-replace", "prefix-insert", "prefix-drop", "subcommand-insert"]),
  before: z.string(),
  after: z.string(),
});

const rulesView: z.ZodType<RulesView> = z.object({
  schema_version: z.literal(1),
  candidates: z.array(
    rule.extend({
      status: z.enum(["pending", "approved", "rejected", "revoked"]),
      scope: z.string(),
      evidence: z.object({ count: z.int(), sessions: z.int(), last_seen: z.number() }),
      backtest: z.object({ failures_stopped: z.int(), successes_blocked: z.int() }),
    }),
  ),
  rules: z.array(
    rule.extend({
      status: z.literal("approved"),
      mode: z.literal("deny"),
      scope: z.string(),
      by: z.string(),
      decided_at: z.number(),
      stopped: z.int(),
    }),
  ),
  rewritten: z.record(z.string(), z.int()),
});

const byId = z.object({ id: z.string().describe("as `rules list` shows it") });
const decided = z.object({ id: z.string(), status: z.string(), rule });
type Decided = z.output<typeof decided>;

export const listRules = defineOperation({
  name: "rules",
  summary: "show the candidates and the active rules",
  scope: "read",
  command: "rules list",
  input: z.object({}),
  output: rulesView,
  run: (_, context) => rulesOf(context),
  describe: (view, { project }) => describeAll(view, project),
});

async function find(context: Context, among: "candidates" | "rules", id: string): Promise<Rule> {
  const found = (await rulesOf(context))[among].find((one) => one.id === id);
  if (found) return found;
  const what = among === "rules" ? "active rule" : "candidate";
  throw new AfterloopError(
    "NOT_FOUND",
    `${context.project} has no ${what} "${id}"; \`afterloop rules list\` shows the ids`,
  );
}

async function decide({ publish, caller }: Context, type: DecisionType, chosen: Rule): Promise<Decided> {
  await publish(decisionEvent(type, chosen, caller));
  return { id: chosen.id, status: type.replace("rule.", ""), rule: rule.parse(chosen) };
}

function decision(
  name: string,
  summary: string,
  type: DecisionType,
  among: "candidates" | "rules",
): Operation<{ id: string }, Decided> {
  return defineOperation({
    ...{ name, summary, scope: "decide", arguments: ["id"], input: byId, output: decided },
    run: async ({ id }, context) => decide(context, type, await find(context, among, id)),
    describe: ({ rule, status }) => diff(rule, status),
  });
}

export const graduateRule = defineOperation({
  name: "rules.graduate",
  summary: "give the lines for afterloop.yaml that make a rule rewrite instead of deny",
  scope: "read",
  arguments: ["id"],
  input: byId,
  output: z.object({
    redirects: z.object({
      rewrite: z.array(z.object({ ...patternFields, match: z.string(), to: z.string() })),
    }),
  }),
  async run({ id }, context) {
    const { match, flag, in_bundle, to } = await find(context, "rules", id);
    return { redirects: { rewrite: [{ id, match: match.join(" "), flag, in_bundle, to: to.join(" ") }] } };
  },
});

export const ruleOperations = [
  listRules,
  decision("rules.approve", "have the gate deny a candidate's command", "rule.approved", "candidates"),
  decision("rules.reject", "never propose this candidate again", "rule.rejected", "candidates"),
  decision("rules.revoke", "withdraw an active rule", "rule.revoked", "rules"),
  defineOperation({
    name: "rules.add",
    summary: "make a rule from one example",
    scope: "decide",
    arguments: ["before", "after"],
    input: z.object({
      before: z.string().describe('a command that fails, such as "npm build"'),
      after: z.string().describe('the one that works, such as "npm run build"'),
    }),
    output: decided,
    run: async ({ before, after }, context) => decide(context, "rule.added", ruleFromExample(before, after)),
    describe: ({ rule, status }) => diff(rule, status),
  }),
  graduateRule,
];

function diff({ id, shape, before, after, ...pattern }: Rule, status: string): string {
  return `${id}  ${status}  ${shape}, for ${scopeOf(pattern)}\n  - ${before}\n  + ${after}`;
}

function describeCandidate(candidate: Candidate): string {
  const { evidence, backtest } = candidate;
  return `${diff(candidate, candidate.status)}
  ×${evidence.count} across ${counted(evidence.sessions, "session")}. Backtest: stops ${counted(backtest.failures_stopped, "past failure")}, blocks ${backtest.successes_blocked} that worked.`;
}

function describeAll({ candidates, rules }: RulesView, project: string): string {
  const pending = candidates.find(({ status }) => status === "pending");
  const parts = [
    ...candidates.filter(({ status }) => status !== "approved").map(describeCandidate),
    ...rules.map(
      (rule) =>
        `${diff(rule, "active")}\n  Approved by ${rule.by}. Stopped ${counted(rule.stopped, "call")}.`,
    ),
    ...(pending
      ? [`To decide: afterloop rules approve|reject ${pending.id} --project ${shellWord(project)}`]
      : []),
  ];
  return (
    parts.join("\n\n") ||
    `No rules or candidates for ${project}. They come from \`afterloop import\` of transcripts, and from hooks.`
  );
}
