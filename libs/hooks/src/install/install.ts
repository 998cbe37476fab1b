import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { locate } from "@afterloop/config";
import { AfterloopError, messageOf } from "@afterloop/events";
import type { Harness } from "@afterloop/importers";
import { HARNESSES } from "@afterloop/known-sources/harnesses";
import { shellWord } from "@afterloop/shell";
import { holdsOurHooks, hooksFor, ourHooks, withHooks } from "./settings-file.js";

export interface Installation {
  /** What the hooks run. Without it, they are taken out. */
  command?: string[];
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

export function installHooks(wanted: Installation): { changes: HookChange[]; harnesses: typeof HARNESSES } {
  const { command, user, dryRun } = wanted;
  const roots = user ? undefined : checkouts();
  const harnesses = HARNESSES.filter((one) =>
    wanted.harness ? one.id === wanted.harness : !command || one.id === "claude" || isInUse(one),
  );
  // All are planned first, so that one broken file leaves every file as it was.
  const plans = harnesses
    .flatMap((harness) =>
      (roots ?? [userFolderOf(harness)])
        .flatMap((root) => filesOf(harness, root, wanted))
        .map((file) => plan(file, harness, command)),
    )
    .filter(({ added, removed }) => added.length + removed.length > 0);
  if (!dryRun) for (const one of plans) write(one);
  return { changes: plans.map(({ text: _text, ...change }) => change), harnesses };
}

export function userFolderOf(harness: Harness): string {
  return resolve(harness.userFolder(homedir(), process.env));
}

export function isInUse(harness: Harness): boolean {
  return [join(locate(process.cwd()).root, harness.markerFolder), userFolderOf(harness)].some(existsSync);
}

export function isInstalledIn(file: string, { plugin }: Harness): boolean {
  return existsSync(file) && (plugin !== undefined || holdsOurHooks(readFileSync(file, "utf8")));
}

/** This one first, and then the repository's other worktrees: not every harness reads the file of another. */
function checkouts(): string[] {
  const { root } = locate(process.cwd());
  const { stdout } = spawnSync("git", ["worktree", "list", "--porcelain"], { cwd: root, encoding: "utf8" });
  const listed = [...(stdout ?? "").matchAll(/^worktree (.*)$/gm)].map(([, path = ""]) => resolve(path));
  return [...new Set([root, ...listed.filter((path) => existsSync(join(path, ".git")))])];
}

/** A file that git does not track is preferred, since the command names paths of this machine. */
function filesOf(harness: Harness, root: string, { user, command }: Installation): string[] {
  const files = (user ? [harness.files.user] : harness.files.repository).map((file) => join(root, file));
  const installed = files.filter((file) => isInstalledIn(file, harness));
  if (!command) return installed;
  return [installed[0] ?? files.find((file) => existsSync(file) && !isTracked(file)) ?? (files[0] as string)];
}

function isTracked(file: string): boolean {
  return (
    spawnSync("git", ["ls-files", "--error-unmatch", file], { cwd: dirname(file), stdio: "ignore" })
      .status === 0
  );
}

function plan(file: string, harness: Harness, command: string[] | undefined): Plan {
  try {
    const old = existsSync(file) ? readFileSync(file, "utf8") : undefined;
    if (harness.plugin) {
      const text = command && harness.plugin(command);
      const named = (one: string | undefined): string[] =>
        one === undefined || old === text ? [] : ["the plugin"];
      return { file, text, added: named(text), removed: named(old) };
    }
    const text = withHooks(old, command ? hooksFor(harness, command.map(shellWord).join(" ")) : {});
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
