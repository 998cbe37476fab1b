// The default data folder is inside git's own folder, which no clone brings along and no `git clean` removes.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { messageOf } from "@afterloop/events";
import type { Location } from "./locate.js";

/** The data folder outside a repository. A store that is found under this name in a repository is moved. */
const PLAIN_NAME = ".afterloop";
/** How the name of everything that Afterloop keeps in a data folder begins. */
const OURS = "afterloop.db";
/** How the name of a folder begins that was moved into the data folder, and has yet to be merged with it. */
export const TO_MERGE = `${OURS}-to-merge-`;

export function defaultDataFolder({ home, gitFolder }: Location): string {
  return gitFolder ? join(gitFolder, "afterloop") : join(home, PLAIN_NAME);
}

/**
 * Gives the default data folder, after moving the checkout's `.afterloop/` there. The move is one rename, so it
 * cannot stop halfway, and processes that have the database open lose no write: they notice, and write it again.
 */
export function settleDataFolder(location: Location, warn: (message: string) => void): string {
  const [from, to] = [join(location.home, PLAIN_NAME), defaultDataFolder(location)];
  if (from === to || !holdsOurFiles(from)) return to;
  try {
    const tracked = trackedFiles(location.home);
    if (tracked.some((name) => name === "" || name.toLowerCase().startsWith(OURS))) {
      warn(
        `git tracks ${from}, so it is not opened. If it is yours, name it with --data, or untrack it to have it moved`,
      );
      return to;
    }
    try {
      move(from, to, { keepsIgnoreFile: tracked.includes(".gitignore") });
    } catch (error) {
      // Another process was first.
      if (!holdsOurFiles(from)) return to;
      if (existsSync(to)) throw error;
      warn(
        `${from} is used where it is, and \`git clean -x\` would delete it. Move it to ${to}: ${messageOf(error)}`,
      );
      return from;
    }
  } catch (error) {
    warn(`${from} is not opened, since it could not be moved to ${to}: ${messageOf(error)}`);
  }
  return to;
}

function holdsOurFiles(folder: string): boolean {
  try {
    return existsSync(folder) && readdirSync(folder).some((name) => name.startsWith(OURS));
  } catch {
    return false;
  }
}

/** Relative to `.afterloop/`. The empty name is that folder itself, as a link or a submodule. */
function trackedFiles(checkout: string): string[] {
  // Inside one of git's own hooks, these variables may name another repository or index.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|.*_PATHSPECS)$/.test(name),
    ),
  );
  const args = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--", `:(icase)${PLAIN_NAME}`];
  return process
    .getBuiltinModule("node:child_process")
    .execFileSync("git", args, { cwd: checkout, env, encoding: "utf8", stdio: "pipe", windowsHide: true })
    .split("\0")
    .filter(Boolean)
    .map((path) => path.slice(PLAIN_NAME.length + 1));
}

function move(from: string, to: string, { keepsIgnoreFile }: { keepsIgnoreFile: boolean }): void {
  if (lstatSync(from).isSymbolicLink()) {
    // The user keeps the data elsewhere, and there it stays.
    symlinkSync(realpathSync(from), to, "junction");
    rmSync(from);
    return;
  }
  let moved = to;
  try {
    renameSync(from, to);
  } catch (error) {
    if (!existsSync(to)) throw error;
    moved = join(to, `${TO_MERGE}${Date.now()}-${process.pid}`);
    renameSync(from, moved);
  }
  // What the user kept in the folder goes back.
  for (const name of readdirSync(moved)) {
    if (name.startsWith(OURS) || (name === ".gitignore" && !keepsIgnoreFile)) continue;
    mkdirSync(from, { recursive: true });
    renameSync(join(moved, name), join(from, name));
  }
}
