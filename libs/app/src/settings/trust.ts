import { existsSync } from "node:fs";
import {
  distrust,
  fileLayer,
  isSet,
  readText,
  type Sources,
  settingsFileOf,
  trust,
  USER_HOOKS_NEED_TRUST,
} from "@afterloop/config";
import { AfterloopError } from "@afterloop/events";

/** Trusts the settings file as it is now. It loads nothing that the file names. */
export function trustFile(sources: Sources): { file: string; allowed: string[] } {
  const { file } = settingsFileOf(sources);
  if (!existsSync(file)) throw new AfterloopError("NOT_FOUND", `there is no ${file} to trust`);
  const text = readText(file);
  const { values } = fileLayer(file, text);
  trust(file, text, process.env);
  return { file, allowed: USER_HOOKS_NEED_TRUST.filter((path) => isSet(values, path)) };
}

export function distrustFile(sources: Sources): { file: string } {
  const { file } = settingsFileOf(sources);
  distrust(file, process.env);
  return { file };
}
