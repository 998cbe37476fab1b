// One background process for each project and destination. It holds a lock for as long as it lives.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type GateSettings, locate } from "@afterloop/config";
import { type Hook, warn } from "../answer/hook.js";
import { hash } from "../files.js";
import { Snapshot } from "../snapshot.js";
import { isLocked } from "./locks.js";
import { spoolFolder } from "./spool.js";

/** What a background process is started with. */
export interface BackgroundJob extends Pick<Hook, "flags" | "cwd"> {
  /** The file that it runs. */
  program: string;
  lock: string;
  /** The repository's main checkout. */
  home: string;
}

export function backgroundLock(settings: GateSettings): string {
  const name = hash(JSON.stringify([new Snapshot(settings, settings.project).name, settings.brokers]));
  return join(spoolFolder(settings), `${name}.lock`);
}

/** A worktree is often removed as soon as its session ends. Its main checkout then stands in. */
export function placeOf(job: BackgroundJob): BackgroundJob {
  const { cwd, home } = job;
  return { ...job, cwd: existsSync(cwd) && locate(cwd).home === home ? cwd : home };
}

/** Starts the background process, unless it is running. Of several that start at once, all but one exit again. */
export function wake(
  { flags, cwd, program }: Omit<BackgroundJob, "lock" | "home">,
  settings: GateSettings,
): void {
  const lock = backgroundLock(settings);
  if (isLocked(lock)) return;
  const { home } = locate(cwd);
  process
    .getBuiltinModule("node:child_process")
    .spawn(process.execPath, [program, JSON.stringify({ flags, cwd, program, lock, home })], {
      cwd: existsSync(home) ? home : undefined,
      detached: true,
      stdio: "ignore",
      windowsHide: true,
    })
    .on("error", (error) => warn("background", error))
    .unref();
}
