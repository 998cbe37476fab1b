import type { LocalApp, Settings } from "@afterloop/app";
import type { EventInput } from "@afterloop/events";

/** Work that follows from the views and reaches outside, which no projection may do. It notes what it did as events. */
export interface Chore {
  /** For `serve --only`. */
  name: string;
  /** The projections whose views it reads. None while it is switched off. */
  follows(settings: Settings): string[];
  /** Resolves to when the project is next due, even if its views stay as they are. */
  attend(project: string, signal?: AbortSignal): Promise<number>;
}

export const NEVER = Number.POSITIVE_INFINITY;

/** Appends what a chore did to the log. */
export async function note(app: LocalApp, project: string, inputs: EventInput[]): Promise<void> {
  await app.append(app.publisher.parse(inputs, project));
}
