import type { Feature } from "@afterloop/descriptors";
import { AfterloopError, matchesProject } from "@afterloop/events";
import type { Projection } from "@afterloop/projection";
import type { Settings } from "./settings/settings.js";

type Known = Pick<Settings, "features" | "sections">;

const running = new WeakMap<Settings["sections"], Projection[]>();

/** Each with the settings of the projects that override them. If no override bears on it, its fingerprint is as without. */
export function projectionsOf(feature: Feature, { sections }: Pick<Settings, "sections">): Projection[] {
  const variants = sections.entries.map(([pattern, own]) => ({ pattern, all: feature.projections?.(own) }));
  return (feature.projections?.(sections.general) ?? []).map((general) => {
    const projectSettings = variants.map(({ pattern, all }): [string, unknown] => [
      pattern,
      (all?.find(({ name }) => name === general.name) ?? general).settings,
    ]);
    const differs = ([, own]: [string, unknown]): boolean =>
      JSON.stringify(own) !== JSON.stringify(general.settings);
    // An entry that changes nothing counts only where it shields its projects from a wider one that does.
    const needed = projectSettings.filter(
      (entry, index) =>
        differs(entry) ||
        projectSettings.slice(index + 1).some((wider) => differs(wider) && mayOverlap(wider[0], entry[0])),
    );
    return needed.length > 0 ? { ...general, projectSettings: needed } : general;
  });
}

function mayOverlap(a: string, b: string): boolean {
  return (a.includes("*") && b.includes("*")) || matchesProject(a, b);
}

export function knownProjections(settings: Known): Projection[] {
  return settings.features.flatMap((feature) => projectionsOf(feature, settings));
}

/** Those that are switched on. The same settings give the same list. */
export function allProjections(settings: Known): Projection[] {
  let projections = running.get(settings.sections);
  if (!projections) {
    const features = settings.features.filter(
      ({ isEnabled }) => !isEnabled || settings.sections.all.some(isEnabled),
    );
    projections = knownProjections({ ...settings, features });
    running.set(settings.sections, projections);
  }
  return projections;
}

/** Those that `only` names, or all of them. Throws BAD_REQUEST on another name. */
export function chooseProjections(settings: Known, only: string[] = []): Projection[] {
  const projections = allProjections(settings);
  const names = projections.map(({ name }) => name);
  const unknown = only.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new AfterloopError(
      "BAD_REQUEST",
      `no projection is named "${unknown}"; choose from ${names.join(", ")}`,
    );
  return only.length === 0 ? projections : projections.filter(({ name }) => only.includes(name));
}
