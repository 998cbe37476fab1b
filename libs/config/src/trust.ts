// A cloned repository is a stranger's, and so is its afterloop.yaml until the user says otherwise.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { AfterloopError, messageOf } from "@afterloop/events";
import type { Environment } from "./environment.js";

/** These run code, say where a token or a finding goes, name a file to write, or say whose words reach a prompt. */
const NEED_TRUST = [
  "plugins",
  "url",
  "signing_key",
  "alerts",
  "github.api_url",
  "kafka.sasl.token_url",
  "registry.token_url",
  "mistakes.trusted_keys",
  "projects.*.mistakes.trusted_keys",
  "projects.*.retro.analyst.url",
];

/** Hooks in the home folder run in every repository, so they take no server or rewrite from one either. */
export const USER_HOOKS_NEED_TRUST = [
  ...NEED_TRUST,
  "kafka",
  "registry",
  "redis",
  "redirects.rewrite",
  "projects.*.redirects.rewrite",
];

/** A Cluster's or Sentinel's hosts replace that of the environment's URL, and would get its password. */
export function needingTrust(env: Environment, isUserHook = false): string[] {
  if (isUserHook) return USER_HOOKS_NEED_TRUST;
  return env.AFTERLOOP_REDIS_URL ? [...NEED_TRUST, "redis.cluster", "redis.sentinel"] : NEED_TRUST;
}

// The gate loads this file, and most of its calls need neither module.
const homeFolder = (): string => process.getBuiltinModule("node:os").homedir();
const sha256 = (text: string): string => process.getBuiltinModule("node:crypto").hash("sha256", text);

/** Outside any repository. */
export function userFolder({ XDG_CONFIG_HOME, HOME }: Environment): string {
  return join(XDG_CONFIG_HOME || join(HOME || homeFolder(), ".config"), "afterloop");
}

function trustFolder(env: Environment): string {
  return join(userFolder(env), "trusted");
}

/** The file itself may be a link to a trusted one, which must not lend its trust. */
function placeOf(file: string): string {
  return join(realpathSync(dirname(file)), basename(file));
}

function recordOf(file: string, text: string, env: Environment): string {
  return join(trustFolder(env), sha256(`${placeOf(file)}\n${text}`));
}

/** Whether the user has trusted exactly this text at this path. */
export function isTrusted(file: string, text: string, env: Environment): boolean {
  return existsSync(trustFolder(env)) && existsSync(dirname(file)) && existsSync(recordOf(file, text, env));
}

export function trust(file: string, text: string, env: Environment): void {
  try {
    mkdirSync(trustFolder(env), { recursive: true, mode: 0o700 });
    writeFileSync(recordOf(file, text, env), placeOf(file));
  } catch (error) {
    throw new AfterloopError("CANNOT_WRITE", `cannot write to ${trustFolder(env)}: ${messageOf(error)}`);
  }
}

function recordsAt(file: string, env: Environment): string[] {
  const folder = trustFolder(env);
  const records = existsSync(folder) && existsSync(dirname(file)) ? readdirSync(folder) : [];
  return records
    .map((name) => join(folder, name))
    .filter((path) => readFileSync(path, "utf8") === placeOf(file));
}

/** Whether the user has trusted any text at this path. */
export function wasTrusted(file: string, env: Environment): boolean {
  return recordsAt(file, env).length > 0;
}

/** Forgets every text that was trusted at this path. */
export function distrust(file: string, env: Environment): void {
  for (const record of recordsAt(file, env)) rmSync(record);
}
