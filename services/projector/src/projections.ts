import type { Settings } from "@afterloop/config";
import { lessonsProjection } from "@afterloop/lessons";
import type { Projection } from "@afterloop/projection";

/** A new projection is one more line here. */
export function allProjections(settings: Settings): Projection[] {
  return [lessonsProjection(settings.lessons)];
}
