import { type Advice, type Briefing, inOrderFor, whereSeen, writeBlock } from "./advice.js";
import type { Delivery, Reader } from "./delivery.js";
import { isHeldOut, trialIdOf } from "./holdout.js";
import { checkCommand, type GateVerdict } from "./rules/check.js";

/** Fewer than English prose averages, so that the estimate errs towards dropping the block. */
const BYTES_PER_TOKEN = 3;

/** What an agent is about to do, or has just done. */
export type Moment =
  | { moment: "start"; stage: string; maxTokens?: number }
  /** `mistakes` are the ids that the failure may have. The session is not told again of those in `settled`. */
  | { moment: "failure"; mistakes: Iterable<string>; settled?: readonly string[] }
  /** `tool` names the shell. */
  | { moment: "command"; command: string; tool?: string; cannotRewrite?: boolean };

export type Situation = Moment &
  Reader & {
    project: string;
    /** For a reader that cannot name its session: it gets nothing that is held out from any of these. */
    possibleSessions?: readonly string[];
  };

export interface Outcome {
  /** What the agent gets. */
  advice: Advice[];
  /** Ready for a prompt. Empty if there is nothing to tell. */
  text: string;
  verdict: GateVerdict;
  /** To be recorded. Absent if the moment is none that advice has. */
  delivery?: Delivery;
}

const NOTHING: Outcome = { advice: [], text: "", verdict: { decision: "pass" } };

/** What to tell an agent, or stop it from doing. Hooks, the SDK, HTTP and MCP all answer by this. */
export function applyAdvice(briefing: Briefing, situation: Situation): Outcome {
  const { project, session, run, item, possibleSessions = [] } = situation;
  const stage = situation.moment === "start" ? situation.stage.trim().toLowerCase() : "session";
  if (situation.moment === "start" && !briefing.stages.includes(stage)) return NOTHING;
  const sessions = session === undefined ? possibleSessions : [session];
  const units = stage === "session" ? sessions : [item ?? run ?? possibleSessions].flat();
  const isKeptFrom = (some: readonly string[], one: Advice): boolean =>
    some.some((unit) => isHeldOut(trialIdOf(one) as string, briefing.holdout, project, unit));

  // A session does not get round its holdout by asking as a stage.
  const due = findDue(briefing.advice, situation, stage).filter(
    (one) => stage === "session" || whereSeen(one.id) !== "sessions" || !isKeptFrom(sessions, one),
  );
  if (due.length === 0 && situation.moment !== "start") return NOTHING;
  const hasHoldout = briefing.holdout > 0 && units.length > 0;
  const drawn = due.filter((one) => {
    const id = hasHoldout ? trialIdOf(one) : undefined;
    return id !== undefined && whereSeen(id) === (stage === "session" ? "sessions" : "pipelines");
  });
  // A withheld lesson's place stays empty, so that the two arms differ in that lesson alone.
  const heldOut = drawn.filter((one) => isKeptFrom(units, one));
  const given = due.filter((one) => !heldOut.includes(one));

  const verdict = situation.moment === "command" ? judge(given, situation) : NOTHING.verdict;
  const text =
    situation.moment === "start"
      ? writeBlock(given)
      : (verdict.reason ?? (given[0] ? `This is a known mistake in this project. ${given[0].text}` : ""));
  const trial = hasHoldout ? { drawn, heldOut } : undefined;
  const delivery = { moment: situation.moment, stage, session, run, item, given, trial, verdict };
  return { advice: given, text, verdict, delivery };
}

function findDue(advice: Advice[], at: Moment, stage: string): Advice[] {
  if (at.moment === "start") {
    const block = inOrderFor(
      stage,
      advice.filter(({ on }) => on.stage?.includes(stage)),
    );
    const tokens = Math.ceil(Buffer.byteLength(writeBlock(block)) / BYTES_PER_TOKEN);
    return tokens <= (at.maxTokens ?? tokens) ? block : [];
  }
  if (at.moment === "command") {
    const { fired } = checkCommand(
      at.command,
      advice.flatMap(({ rule }) => rule ?? []),
      at.tool,
    );
    return advice.filter(({ rule }) => rule && fired.includes(rule));
  }
  // Working out the ids takes time, so it is not begun in vain.
  for (const mistake of advice.some(({ on }) => on.failure) ? at.mistakes : []) {
    const found = advice.find(({ on }) => on.failure === mistake);
    if (found && !at.settled?.includes(mistake)) return [found];
  }
  return [];
}

function judge(given: Advice[], at: Extract<Moment, { moment: "command" }>): GateVerdict {
  const rules = given.flatMap(({ rule }) => rule ?? []);
  const { corrected: command, fired } = checkCommand(at.command, rules, at.tool);
  const rule = fired.find(({ mode }) => mode === "deny") ?? fired[0];
  if (!rule) return NOTHING.verdict;
  const reason = `Afterloop rule ${rule.id}: that form of the command fails in this project. Run this instead: ${command}`;
  return { decision: at.cannotRewrite ? "deny" : rule.mode, command, rule: rule.id, reason };
}
