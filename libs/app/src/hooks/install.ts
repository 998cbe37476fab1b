import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { locate } from "@afterloop/config";
import { AfterloopError, messageOf } from "@afterloop/events";
import type { Harness } from "@afterloop/importers";
import { HARNESSES } from "../sources.js";
import { hooksFor, ourHooks, withHooks } from "./settings-file.js";

export interface Installation {
  /** What the hooks run. Without it, they are taken out. */
  command?: string;
  /** The id of the only harness. */
  harness?: string;
  user?: boolean;
  dryRun?: boolean;
}

export interface HookChange {
  file: string;
  added: string[];
  removed: string[];
}

interface Plan extends HookChange {
  text: string | undefined;
}

export function installHooks(wanted: Installation): { changes: HookChange[]; harnesses: Harness[] } {
  const { command, user, dryRun } = wanted;
  const root = user ? homedir() : locate(process.cwd()).root;
  const isSetUp = ({ markerFolder }: Harness): boolean =>
    !command || !markerFolder || [root, homedir()].some((folder) => existsSync(join(folder, markerFolder)));
  const harnesses = HARNESSES.filter((one) => (wanted.harness ? one.id === wanted.harness : isSetUp(one)));
  // All are planned first, so that one broken file leaves every file as it was.
  const plans = harnesses
    .flatMap((harness) => filesOf(harness, root, wanted).map((file) => plan(file, harness, command)))
    .filter(({ added, removed }) => added.length + removed.length > 0);
  if (!dryRun) for (const one of plans) write(one);
  return { changes: plans.map(({ text: _text, ...change }) => change), harnesses };
}

/** A file that git does not track is preferred, since the command names paths of this machine. */
function filesOf({ settingsFiles }: Harness, root: string, { user, command }: Installation): string[] {
  const files = (user ? [settingsFiles.user] : settingsFiles.repository).map((file) => join(root, file));
  if (!command) return files;
  const present = files.filter(existsSync);
  return [
    present.find((file) => readFileSync(file, "utf8").includes("afterloop")) ??
      present.find((file) => !isTracked(file)) ??
      (files[0] as string),
  ];
}

function isTracked(file: string): boolean {
  return (
    spawnSync("git", ["ls-files", "--error-unmatch", file], { cwd: dirname(file), stdio: "ignore" })
      .status === 0
  );
}

function plan(file: string, harness: Harness, command: string | undefined): Plan {
  try {
    const old = existsSync(file) ? readFileSync(file, "utf8") : undefined;
    const text = withHooks(old, command ? hooksFor(harness, command) : {});
    const [before, after] = [ourHooks(old ?? ""), ourHooks(text ?? "")];
    return {
      file,
      text,
      added: after.filter((hook) => !before.includes(hook)),
      removed: before.filter((hook) => !after.includes(hook)),
    };
  } catch (error) {
    throw new AfterloopError(
      "INVALID_SETTINGS",
      `cannot use ${file}: ${messageOf(error)}. Nothing was changed`,
    );
  }
}

function write({ file, text }: Plan): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    if (text === undefined) rmSync(file);
    else writeFileSync(file, text);
  } catch (error) {
    throw new AfterloopError("CANNOT_WRITE", `cannot write ${file}: ${messageOf(error)}`);
  }
}
