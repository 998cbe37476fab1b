// What the user has trusted: one small file for each value of each settings file, in the user's own folder.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { AfterloopError, messageOf } from "@afterloop/events";
import type { Environment } from "./environment.js";
import { isSection } from "./layers.js";
import type { Guarded } from "./tunable.js";

// The gate loads this file, and most of its calls need neither module.
const homeFolder = (): string => process.getBuiltinModule("node:os").homedir();
const sha256 = (text: string): string => process.getBuiltinModule("node:crypto").hash("sha256", text);

/** Outside any repository. */
export function userFolder({ XDG_CONFIG_HOME, HOME }: Environment): string {
  return join(XDG_CONFIG_HOME || join(HOME || homeFolder(), ".config"), "afterloop");
}

const RECORDS = "trusted";
const trustFolder = (env: Environment): string => join(userFolder(env), RECORDS);

/** When the user whose folder this is last trusted a value, or withdrew that. */
export function trustChangedAt(folder: string): number | undefined {
  return existsSync(join(folder, RECORDS)) ? statSync(join(folder, RECORDS)).mtimeMs : undefined;
}

/** The file itself may be a link to a trusted one, which must not lend its trust. */
function placeOf(file: string): string {
  return join(realpathSync(dirname(file)), basename(file));
}

function recordOf(file: string, text: string, env: Environment): string {
  return join(trustFolder(env), sha256(`${placeOf(file)}\n${text}`));
}

function hasRecord(file: string, text: string, env: Environment): boolean {
  return existsSync(trustFolder(env)) && existsSync(dirname(file)) && existsSync(recordOf(file, text, env));
}

/** The same for the same value, in whatever order its keys are written. */
function textOf({ path, value }: Guarded): string {
  const sorted = (inner: object): object =>
    Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)));
  return JSON.stringify([path, value], (_, inner) => (isSection(inner) ? sorted(inner) : inner));
}

/** Whether the user has trusted this value of the setting in the file at this path. */
export function isTrusted(file: string, setting: Guarded, env: Environment): boolean {
  return hasRecord(file, textOf(setting), env);
}

export function trust(file: string, settings: Guarded[], env: Environment): void {
  try {
    mkdirSync(trustFolder(env), { recursive: true, mode: 0o700 });
    for (const setting of settings) writeFileSync(recordOf(file, textOf(setting), env), placeOf(file));
  } catch (error) {
    throw new AfterloopError("CANNOT_WRITE", `cannot write to ${trustFolder(env)}: ${messageOf(error)}`);
  }
}

/** The first format of these records covers a file's whole text. Gives whether there is one, and stores it value by value. */
export function migrateTrust(file: string, text: string, settings: Guarded[], env: Environment): boolean {
  if (!hasRecord(file, text, env)) return false;
  try {
    trust(file, settings, env);
  } catch {
    // In a read-only home folder, the record that is there goes on serving.
  }
  return true;
}

function recordsAt(file: string, env: Environment): string[] {
  const folder = trustFolder(env);
  const records = existsSync(folder) && existsSync(dirname(file)) ? readdirSync(folder) : [];
  return records
    .map((name) => join(folder, name))
    .filter((path) => readFileSync(path, "utf8") === placeOf(file));
}

/** Whether the user has trusted anything at this path. */
export function wasTrusted(file: string, env: Environment): boolean {
  return recordsAt(file, env).length > 0;
}

/** Forgets everything that was trusted at this path. */
export function distrust(file: string, env: Environment): void {
  for (const record of recordsAt(file, env)) rmSync(record);
}
