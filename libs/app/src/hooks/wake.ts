// One background process for each project and destination. It keeps its claim fresh for as long as it lives.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type GateSettings, locate } from "@afterloop/config";
import { hash, Snapshot } from "../snapshot/file.js";
import { take } from "./claim.js";
import { type Hook, warn } from "./hook.js";
import { spoolFolder } from "./spool.js";

/** What a background process is started with. */
export interface Errand extends Pick<Hook, "flags" | "cwd"> {
  /** The file that it runs. */
  program: string;
}

export function claimFile(settings: GateSettings): string {
  const name = hash(JSON.stringify([new Snapshot(settings, settings.project).name, settings.brokers]));
  return join(spoolFolder(settings), `${name}.claim`);
}

/** Starts the background process, unless it is running. */
export function wake({ flags, cwd, program }: Errand, settings: GateSettings): void {
  const claim = claimFile(settings);
  if (!take(claim)) return;
  // A worktree may be gone before the process has started, and with it the way to its main checkout.
  const { home } = locate(cwd);
  const args = [program, JSON.stringify({ flags, cwd, program, claim, home })];
  process
    .getBuiltinModule("node:child_process")
    .spawn(process.execPath, args, {
      cwd: existsSync(home) ? home : undefined,
      detached: true,
      stdio: "ignore",
      windowsHide: true,
    })
    .on("error", (error) => warn("background", error))
    .unref();
}
