// Brings signed decisions, the catalogue and the rules together as one list, and gives each entry its moments.
import { compareText } from "@afterloop/events";
import { soleMistakeOf } from "@afterloop/failures";
import {
  type Advice,
  adviceIdFor,
  type Briefing,
  inOrderFor,
  type Lesson,
  mistakeIdIn,
  whereSeen,
  writeBlock,
} from "./advice.js";
import { type Decision, readDecisions } from "./decisions.js";
import type { LessonsSettings, ProjectReader } from "./reader.js";
import { parseRules, RULES_VIEW, ruleAsAdvice } from "./rules/stored.js";
import { findRecurring, PIPELINE_VIEW, parseSignals, SESSION_VIEW } from "./signals.js";

/** A reader that needs only one moment's advice is spared the other views. */
export interface Wanted {
  moment?: "start" | "failure" | "command";
  stage?: string;
}

type Sentence = Lesson & Pick<Advice, "origin" | "mistake">;

export async function readBriefing(reader: ProjectReader, wanted: Wanted = {}): Promise<Briefing> {
  const { lessons: settings, redirects } = reader.settings;
  const { moment = wanted.stage === undefined ? undefined : "start" } = wanted;
  const stages = settings.enabled ? ["session", ...settings.stages] : [];
  const blocks = stages.filter(
    (stage) => (moment ?? "start") === "start" && stage === (wanted.stage?.trim().toLowerCase() ?? stage),
  );
  const hasSession = blocks.includes("session");
  const wantsRules = (moment ?? "command") === "command";
  const wantsDecisions = !moment || blocks.length > 0 || (moment === "failure" && settings.enabled);
  const [ofPipelines, ofSessions, decisions, rules = []] = await Promise.all([
    blocks.some((stage) => stage !== "session") ? reader.view(PIPELINE_VIEW, parseSignals) : [],
    hasSession ? reader.view(SESSION_VIEW, parseSignals) : [],
    wantsDecisions ? readDecisions(reader).then(({ latest }) => [...latest.values()]) : [],
    wantsRules || hasSession ? reader.view(RULES_VIEW, parseRules) : [],
  ]);

  // A built-in sentence speaks only for failures on which no one has decided.
  const decided = new Set([...decisions, ...rules].flatMap(({ mistake }) => mistake ?? []));
  const builtIn = [ofPipelines ?? [], ofSessions ?? []]
    .map((signals) => signals.slice(0, settings.window).filter(({ mistake = "" }) => !decided.has(mistake)))
    .flatMap((signals) => findRecurring(signals, settings, reader.now))
    .map((lesson): Sentence => ({ ...lesson, origin: "catalogue", mistake: mistakeBehind(lesson.id) }))
    .filter(({ id, mistake }) => !decided.has(mistake ?? id));
  const sentences = withMoments([...acceptedAmong(decisions), ...builtIn], blocks, settings);
  const advice = [
    ...sentences,
    ...(wantsRules ? [...redirects.rewrite.rules, ...rules] : []).map(ruleAsAdvice),
  ];
  const isWanted = ({ on }: Advice): unknown => !moment || (moment === "start" ? on.stage?.[0] : on[moment]);
  return { advice: advice.filter(isWanted), holdout: settings.enabled ? settings.holdout : 0, stages };
}

/** The one mistake that a built-in sentence is about, if there is such a one. The two are then one entry. */
export function mistakeBehind(signal: string): string | undefined {
  return signal.startsWith("tool:") ? soleMistakeOf(signal.slice("tool:".length)) : undefined;
}

/** In the order of what each was worth when it was accepted: advice that works takes its own evidence away. */
function acceptedAmong(decisions: Decision[]): Sentence[] {
  return decisions
    .filter(({ type, text }) => type === "mistake.accepted" && text)
    .sort((a, b) => b.worth - a.worth || compareText(a.mistake, b.mistake))
    .map(({ mistake, count, text = "" }) => ({
      id: adviceIdFor(mistake),
      count,
      text,
      origin: "decision",
      mistake,
    }));
}

function withMoments(sentences: Sentence[], stages: string[], settings: LessonsSettings): Advice[] {
  const blocks = stages.map((stage) => ({ stage, lessons: fillBlock(stage, sentences, settings) }));
  return sentences.map((sentence) => {
    const stage = blocks.filter(({ lessons }) => lessons.includes(sentence)).map((block) => block.stage);
    const follows = settings.enabled && whereSeen(sentence.id) === "sessions";
    const on = { stage, failure: follows ? mistakeIdIn(sentence.id) : undefined };
    return { ...sentence, on, mode: "tell", arrives: describeMoments(on, settings) };
  });
}

/** A lesson that is too long is left out, and no other takes its place. */
function fillBlock(stage: string, sentences: Sentence[], settings: LessonsSettings): Lesson[] {
  const belongs = ({ id }: Sentence): boolean =>
    mistakeIdIn(id) !== undefined || (whereSeen(id) === "sessions") === (stage === "session");
  const block: Lesson[] = [];
  for (const lesson of inOrderFor(stage, sentences.filter(belongs)).slice(0, settings.maxLessons))
    if (writeBlock([...block, lesson]).length <= settings.maxChars) block.push(lesson);
  return block;
}

function describeMoments({ stage = [], failure }: Advice["on"], settings: LessonsSettings): string {
  if (!settings.enabled) return "never: lessons are switched off";
  const starts = stage.map((name) => (name === "session" ? "a session" : name));
  const moments = [
    starts[0] && `at the start of ${starts.join(", ")}`,
    failure && "after the call that fails",
  ];
  return (
    moments.filter(Boolean).join(", and ") ||
    `never: it comes only at a start, and the block is full. Raise lessons.max_lessons (${settings.maxLessons}) or max_chars (${settings.maxChars})`
  );
}
