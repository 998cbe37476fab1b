import { digest } from "@afterloop/events";
import { blockOf, type LessonsBlock } from "./select.js";

export interface Served extends LessonsBlock {
  /** The lessons withheld from this unit. Absent when no holdout is in force. */
  heldOut?: string[];
}

/** A withheld lesson's place stays empty, so that the two arms differ in that lesson alone. */
export function withhold(
  block: LessonsBlock,
  share: number,
  project: string,
  unit: string | undefined,
): Served {
  if (share === 0 || unit === undefined) return block;
  const isHeldOut = (id: string): boolean =>
    Number.parseInt(digest(JSON.stringify([project, unit, id]), 8), 16) < share * 2 ** 32;
  return {
    ...blockOf(block.lessons.filter(({ id }) => !isHeldOut(id))),
    heldOut: block.lessons.map(({ id }) => id).filter(isHeldOut),
  };
}
