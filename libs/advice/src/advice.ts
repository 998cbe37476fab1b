import type { Rule } from "./rules/check.js";

/** One thing that agents are told or stopped from doing, wherever it came from. */
export interface Advice {
  /** `mistake:<id>` for an accepted sentence, the signal's id for a built-in one, and a rule's own. */
  id: string;
  text: string;
  origin: "catalogue" | "decision" | "settings";
  /** How often its mistake had been seen. */
  count: number;
  /** Its moments: the stages whose block it fits in, the mistake that it follows, and the command that it stops. */
  on: { stage?: string[]; failure?: string; command?: string };
  mode: "tell" | "deny";
  /** When agents get it, or why they do not, in words for a person. */
  arrives: string;
  /** The id of the mistake that it is about. */
  mistake?: string;
  /** How `on.command` is matched and corrected. */
  rule?: Rule;
}

/** The advice that is in force in a project, and all else that is needed to apply it. */
export interface Briefing {
  /** The most valuable first. */
  advice: Advice[];
  /** The share of units from which each piece is withheld. */
  holdout: number;
  /** Those that get a block of lessons, `session` among them. None while lessons are switched off. */
  stages: string[];
}

export const NO_BRIEFING: Briefing = { advice: [], holdout: 0, stages: [] };

/** A sentence in a block of lessons. */
export type Lesson = Pick<Advice, "id" | "count" | "text">;

export const HEADING = "Lessons from recent mistakes in this project:";

export function writeBlock(lessons: readonly Lesson[]): string {
  return lessons[0] ? [HEADING, ...lessons.map(({ text }) => `- ${text}`)].join("\n") : "";
}

const MISTAKE_PREFIX = "mistake:";

/** A built-in sentence, such as `rule:protected_path`, can be decided on under its own id, and keeps that. */
export function adviceIdFor(mistake: string): string {
  return mistake.includes(":") ? mistake : MISTAKE_PREFIX + mistake;
}

export function mistakeIdIn(adviceId: string): string | undefined {
  return adviceId.startsWith(MISTAKE_PREFIX) ? adviceId.slice(MISTAKE_PREFIX.length) : undefined;
}

/**
 * Where the log shows that the advice's mistake has happened again, and so where its effect can be measured.
 * Undefined for a plugin's, whose id starts with the plugin's name.
 */
export function whereSeen(adviceId: string): "sessions" | "pipelines" | undefined {
  if (/^(tool:|mistake:[\da-f]+$)/.test(adviceId)) return "sessions";
  return /^mistake:(?!(ci|review)-[\da-f]+$)/.test(adviceId) ? undefined : "pipelines";
}

/** A stage's own advice comes first in its block, and the rest keeps its order. */
export function inOrderFor<Entry extends Pick<Advice, "id">>(
  stage: string,
  advice: readonly Entry[],
): Entry[] {
  // A session's block serves first what has no other way to reach it.
  const isFirst = ({ id }: Entry): boolean =>
    stage === "session" ? whereSeen(id) !== "sessions" : mistakeIdIn(id) === undefined;
  return [...advice.filter(isFirst), ...advice.filter((one) => !isFirst(one))];
}
