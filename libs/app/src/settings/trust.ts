import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  distrust,
  fileLayer,
  gateSettings,
  mergeLayers,
  nameOf,
  type Sources,
  settingsFileOf,
  splitByTrust,
  trust,
} from "@afterloop/config";
import { AfterloopError } from "@afterloop/events";

/**
 * Trusts the values that the settings file has now. It loads nothing that the file names. `unused` is a folder with a
 * log that served while the file's own `data` could not.
 */
export function trustFile(sources: Sources): { file: string; allowed: string[]; unused?: string } {
  const { file } = settingsFileOf(sources);
  if (!existsSync(file)) throw new AfterloopError("NOT_FOUND", `there is no ${file} to trust`);
  const { guarded } = splitByTrust(mergeLayers([fileLayer(file)]));
  const before = gateSettings(sources);
  trust(file, guarded, process.env);
  const isLeft =
    !before.url &&
    before.data !== gateSettings(sources).data &&
    existsSync(join(before.data, "afterloop.db"));
  return { file, allowed: [...new Set(guarded.map(nameOf))], unused: isLeft ? before.data : undefined };
}

export function distrustFile(sources: Sources): { file: string } {
  const { file } = settingsFileOf(sources);
  distrust(file, process.env);
  return { file };
}
