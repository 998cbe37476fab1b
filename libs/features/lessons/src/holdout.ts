import type { Context } from "@afterloop/descriptors";
import { digest } from "@afterloop/events";
import { isSeenInSessions, mistakeIdIn } from "@afterloop/failures";
import { blockOf, type LessonsBlock } from "./select.js";
import type { LessonsSettings } from "./settings.js";

export interface Served extends LessonsBlock {
  /** The lessons withheld from this unit. Absent when no holdout is in force. */
  heldOut?: string[];
}

export function isHeldOut(lesson: string, share: number, project: string, unit: string): boolean {
  return (
    share > 0 && Number.parseInt(digest(JSON.stringify([project, unit, lesson]), 8), 16) < share * 2 ** 32
  );
}

/** A mistake is seen in sessions, so a run or an item cannot tell whether its advice helped. */
export function isMeasuredInPipelines(lesson: string): boolean {
  return mistakeIdIn(lesson) === undefined;
}

/** A withheld lesson's place stays empty, so that the two arms differ in that lesson alone. */
export function withhold(
  block: LessonsBlock,
  share: number,
  project: string,
  unit: string | undefined,
  isMeasured: (lesson: string) => boolean = isSeenInSessions,
): Served {
  if (share === 0 || unit === undefined) return block;
  const isWithheld = (id: string): boolean => isHeldOut(id, share, project, unit) && isMeasured(id);
  return {
    ...blockOf(block.lessons.filter(({ id }) => !isWithheld(id))),
    heldOut: block.lessons.map(({ id }) => id).filter(isWithheld),
  };
}

export interface Reader {
  stage: string;
  run?: string;
  item?: string;
  session?: string;
}

/** Withholds what this reader's unit must not see, and journals what it gets. */
export function deliver(
  block: LessonsBlock,
  { stage, run, item, session }: Reader,
  {
    project,
    settings,
    journal,
  }: Pick<Context<{ lessons: Pick<LessonsSettings, "holdout"> }>, "project" | "settings" | "journal">,
): LessonsBlock & { held_out?: string[] } {
  const isSession = stage.trim().toLowerCase() === "session";
  const unit = isSession ? session : (item ?? run);
  const {
    lessons,
    text,
    heldOut: held_out,
  } = withhold(
    block,
    settings.lessons.holdout,
    project,
    unit?.trim(),
    isSession ? undefined : isMeasuredInPipelines,
  );
  const ids = lessons.map(({ id }) => id);
  if (isSession && session !== undefined)
    journal({ type: "session.started", session, lessons: ids, held_out });
  else if (run !== undefined || item !== undefined)
    journal({ type: "lessons.loaded", stage, run, item, ids, held_out });
  return { lessons, text, held_out };
}
