// What agents ask. Each read gets the briefing, from the store or from a server, and leaves the answer to `applyAdvice`.
import {
  type Advice,
  applyAdvice,
  deliveryEvents,
  type GateVerdict,
  type Lesson,
  type Moment,
  type Outcome,
  readBriefing,
  type Situation,
  type Wanted,
} from "@afterloop/advice";
import type { Operation } from "@afterloop/descriptors";
import { type EventInput, storedName } from "@afterloop/events";
import { possibleMistakes } from "@afterloop/failures";
import { type AdvisedView, advisedView } from "@afterloop/mistakes";
import { patternFields, readRules } from "@afterloop/redirects";
import { z } from "zod";
import type { App, Target } from "../app.js";
import { type AppOperation, defineAppOperation } from "../context.js";

const lesson = z.object({ id: z.string(), count: z.int(), text: z.string() });
const mode = z.enum(["deny", "rewrite"]);
const rule = z.object({ ...patternFields, mode, mistake: z.string().optional() });
const briefing = z.object({
  advice: z.array(
    lesson.extend({
      origin: z.enum(["catalogue", "decision", "settings"]),
      on: z.object({ stage: z.array(z.string()), failure: z.string(), command: z.string() }).partial(),
      mode: z.enum(["tell", "deny"]),
      arrives: z.string().describe("when agents get it, or why they do not"),
      mistake: z.string().optional(),
      rule: rule.optional(),
    }),
  ),
  holdout: z.number(),
  stages: z.array(z.string()).describe("those that get a block of lessons"),
});

const ORIGINS = { catalogue: "built in", decision: "accepted", settings: "from the settings" };

export const getAdvice = defineAppOperation({
  name: "advice",
  summary: "list all that agents get: when, from where, and what cannot be delivered",
  scope: "read",
  forAgents: true,
  input: z.object({
    moment: z.enum(["start", "failure", "command"]).optional().describe("only what comes at this moment"),
    stage: z.string().optional().describe("only what this stage starts with"),
    session: storedName.optional().describe("also say which failures this session has been advised on"),
  }),
  output: briefing.extend({
    advised: z.object({ session: z.string(), mistakes: z.array(z.string()) }).optional(),
  }),
  async run({ session, ...wanted }, context) {
    const [all, view] = await Promise.all([
      readBriefing(context, wanted),
      session === undefined ? undefined : context.view<AdvisedView>(advisedView(session)),
    ]);
    return { ...all, advised: view && { session: session as string, mistakes: view.mistakes ?? [] } };
  },
  describe: ({ advice }) =>
    advice
      .map(({ id, origin, text, arrives }) => `${id}  ${ORIGINS[origin]}\n  ${text}\n  Arrives ${arrives}.`)
      .join("\n\n") || "Agents get no advice yet. `afterloop mistakes` shows what could be accepted.",
});

type Asked = z.output<typeof getAdvice.output>;
type Question = Moment & Pick<Situation, "session" | "run" | "item">;

/** How a read reaches the briefing and the log, here or through a server. */
interface Source extends Required<Pick<Target, "project">>, Pick<Target, "possibleSessions"> {
  app: App;
  read(wanted: Wanted & { session?: string }): Promise<Asked>;
  journal(event: EventInput): void;
}

async function answer(
  question: Question,
  { app, project, possibleSessions, read, journal }: Source,
): Promise<Outcome> {
  const { moment } = question;
  // The view has what other processes gave the session, but not yet what this one just did.
  const session = moment === "failure" ? question.session : undefined;
  const slot = JSON.stringify([project, session]);
  const { advised, ...all } = await read({
    moment,
    session,
    stage: moment === "start" ? question.stage : undefined,
  });
  const own = (session !== undefined && app.advised.get(slot)) || [];
  const settled = [...own, ...(advised && advised.session === session ? advised.mistakes : [])];
  const outcome = applyAdvice(all, { ...question, project, possibleSessions, settled } as Situation);
  const events = possibleSessions ? [] : deliveryEvents(outcome.delivery);
  for (const event of events) {
    if (session !== undefined && event.type === "advice.given")
      app.advised.set(slot, [...own, event.mistake]);
    journal(event);
  }
  return outcome;
}

/** A remote client answers these itself: no command or error leaves its machine, and it records what it really gave. */
function defineAdviceRead<Input, Output>({
  question,
  reply,
  ...operation
}: Omit<Operation<Input, Output>, "run" | "scope"> & {
  question(input: Input): Question;
  reply(outcome: Outcome): Output;
}): AppOperation<Input, Output> {
  return defineAppOperation({
    ...operation,
    scope: "read",
    forAgents: true,
    async run(input, context) {
      const { app, project, possibleSessions, journal } = context;
      const read: Source["read"] = (wanted) => getAdvice.run(wanted, context);
      return reply(await answer(question(input), { app, project, possibleSessions, read, journal }));
    },
    async onClient(input, client) {
      const [{ app }, { project, now, possibleSessions }] = [client, input];
      const read: Source["read"] = (wanted) =>
        client.readAdvice({ ...wanted, project, now }, operation.name === "check" ? "rules" : operation.name);
      const journal: Source["journal"] = (event) => void app.publisher.journal(event, project);
      return reply(await answer(question(input), { app, project, possibleSessions, read, journal }));
    },
  });
}

const asLesson = ({ id, count, text }: Advice): Lesson => ({ id, count, text });

export const getLessons = defineAdviceRead({
  name: "lessons",
  summary: "get the block of lessons for a prompt: what this project's agents keep getting wrong",
  tool: "lessons",
  input: z.object({
    stage: z
      .string()
      .min(1)
      .describe("the stage that is about to run: generation, autofix, or session for a coding agent"),
    run: storedName.optional().describe("the run that reads them"),
    item: storedName.optional().describe("the work item of that run"),
    session: storedName.optional().describe("for stage session: the session that begins"),
    max_tokens: z.int().min(0).optional().describe("give nothing rather than exceed this"),
  }),
  output: z.object({ lessons: z.array(lesson), text: z.string(), held_out: z.array(z.string()).optional() }),
  question: ({ stage, run, item, session, max_tokens }) => ({
    moment: "start",
    stage,
    run,
    item,
    session,
    maxTokens: max_tokens,
  }),
  reply: ({ advice, text, delivery }) => ({
    lessons: advice.map(asLesson),
    text,
    held_out: delivery?.trial?.heldOut.map(({ id }) => id),
  }),
  describe: ({ text }) => text,
});

export const advise = defineAdviceRead({
  name: "advise",
  summary: "get the accepted advice for a call that has just failed, if the project has any",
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
  question: ({ session, ...failure }) => ({
    moment: "failure",
    session,
    mistakes: possibleMistakes(failure),
  }),
  reply: ({ advice, text }) => ({ text, mistakes: advice.flatMap(({ mistake }) => mistake ?? []) }),
});

export const check = defineAdviceRead({
  name: "check",
  summary: "check a shell command against the project's rules, without running it",
  method: "POST",
  command: "rules check",
  arguments: ["command..."],
  tool: "check_command",
  input: z.object({
    command: z.string().describe("the command line; in a shell, put it in quotes or after --"),
    session: storedName.optional().describe("the session that would run it"),
  }),
  output: z.union([
    z.object({ decision: z.literal("pass") }),
    z.object({ decision: mode, command: z.string(), rule: z.string(), reason: z.string() }),
  ]) as z.ZodType<GateVerdict>,
  question: ({ command, session }) => ({ moment: "command", command, session }),
  reply: ({ verdict }) => ({ ...verdict }),
  describe: ({ decision, reason }) => (decision === "pass" ? "pass" : `${decision}: ${reason}`),
});

export const getGateRules = defineAppOperation({
  name: "gate",
  summary: "get the rules in force, for a client that checks commands itself",
  scope: "read",
  forAgents: true,
  command: false,
  input: z.object({}),
  output: z.object({ rules: z.array(rule), holdout: z.number() }),
  async run(_, context) {
    const { advice, holdout } = await readBriefing(context, { moment: "command" });
    return { rules: advice.flatMap((one) => one.rule ?? []), holdout };
  },
});

/** Unlike `advice`, it fails while the store is away, so that no empty answer replaces a good snapshot. */
export const getBriefing = defineAppOperation({
  name: "briefing",
  summary:
    "get what hooks need: all advice, a session's block before any holdout, and what waits for a decision",
  scope: "read",
  command: false,
  input: z.object({}) as z.ZodType<object>,
  output: briefing.extend({
    lessons: z.array(lesson),
    text: z.string(),
    waiting: z.object({ mistakes: z.int(), rules: z.int() }),
  }),
  async run(_, context) {
    const [all, mistakes, { candidates }] = await Promise.all([
      readBriefing(context),
      context.mistakes(),
      readRules(context),
    ]);
    const { advice, text } = applyAdvice(all, {
      moment: "start",
      stage: "session",
      project: context.project,
    });
    const waiting = {
      mistakes: mistakes.filter(({ status }) => status === "proposed").length,
      rules: candidates.filter(({ status }) => status === "pending").length,
    };
    return { ...all, lessons: advice.map(asLesson), text, waiting };
  },
});
