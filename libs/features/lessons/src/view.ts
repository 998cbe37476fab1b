import type { Context } from "@afterloop/descriptors";
import { z } from "zod";
import type { LessonsSettings } from "./settings.js";

export const PIPELINE_VIEW = "lessons:pipeline";
export const SESSION_VIEW = "lessons:session";

/** The public view. It holds ids and times only: the sentences belong to the reader. */
export interface LessonsView {
  schema_version: 1;
  /** Newest first. */
  signals: { id: string; time: number }[];
  /** Signals that have no sentence, most frequent first. */
  unlisted: { id: string; count: number; last_seen: number }[];
}

const storedView = z.object({
  schema_version: z.literal(1),
  signals: z.array(z.object({ id: z.string(), time: z.number() })),
});

/** Throws on anything but a view of this version. */
export function parseSignals(json: string): LessonsView["signals"] {
  const view = storedView.safeParse(JSON.parse(json));
  if (!view.success)
    throw new Error("the stored lessons view is not of schema version 1; run `afterloop replay`");
  return view.data.signals;
}

/** The view that a stage reads, if it gets lessons at all. */
export function viewForStage(stage: string, settings: LessonsSettings): string | undefined {
  if (!settings.enabled) return undefined;
  const name = stage.trim().toLowerCase();
  if (name === "session") return SESSION_VIEW;
  return settings.stages.includes(name) ? PIPELINE_VIEW : undefined;
}

export async function windowOf({ view }: Pick<Context, "view">, name: string): Promise<LessonsView> {
  return (await view<LessonsView>(name)) ?? { schema_version: 1, signals: [], unlisted: [] };
}
