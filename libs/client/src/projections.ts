import type { Settings } from "@afterloop/config";
import { diagnosticsProjection } from "@afterloop/diagnostics";
import {
  effectsProjection,
  lessonsProjection,
  sessionEffectsProjection,
  sessionLessonsProjection,
} from "@afterloop/lessons";
import { type Projection, type Store, servedLanes } from "@afterloop/projection";
import { redirectsProjection } from "@afterloop/redirects";
import { retroProjection } from "@afterloop/retro";
import { tiersProjection } from "@afterloop/tiers";

/** A new projection is one more line here. */
export function knownProjections(settings: Settings): Projection[] {
  return [
    lessonsProjection(settings.lessons),
    diagnosticsProjection(settings.diagnostics, settings.levers),
    sessionLessonsProjection(settings.lessons),
    redirectsProjection(settings.redirects),
    tiersProjection(settings.tiers),
    effectsProjection(),
    sessionEffectsProjection(),
    retroProjection(settings.retro),
  ];
}

/** Those that are switched on. */
export function allProjections(settings: Settings): Projection[] {
  return knownProjections(settings).filter(({ name }) => name !== "retro" || settings.retro.enabled);
}

/** Every project that any projection has folded, in name order. */
export async function listProjects({
  store,
  settings,
}: {
  store: Store;
  settings: Settings;
}): Promise<string[]> {
  const lanes = await Promise.all(allProjections(settings).map(({ name }) => servedLanes(store, name)));
  const projects = await Promise.all(lanes.flat().map((lane) => store.projects(lane)));
  return [...new Set(projects.flat())].sort();
}
