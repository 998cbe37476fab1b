import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import { gateSettings, locate, repositoryOf } from "@afterloop/config";
import type { Hook, HookFlags } from "./hook.js";

/** Undefined if the session's data would go into a folder that has been removed, and so bring it back. */
export function placeSession(
  { beganIn, isIn }: { beganIn: string; isIn: string },
  flags: HookFlags,
): Pick<Hook, "beganIn" | "cwd" | "settings"> | undefined {
  const found = existsSync(beganIn) ? beganIn : survivingCheckout([beganIn, isIn]);
  const cwd = found ?? beganIn;
  const settings = gateSettings({ flags, cwd });
  return found || !settings.data.startsWith(join(cwd, sep)) ? { beganIn, cwd, settings } : undefined;
}

/** By the folders' paths, as in an import; failing that, the one in which the harness ran the hook. */
function survivingCheckout(folders: string[]): string | undefined {
  return [...folders.map((folder) => repositoryOf(folder.replaceAll(sep, "/"))), ownFolder()]
    .map((folder) => folder && locate(folder).root)
    .find((root) => root && existsSync(join(root, ".git")));
}

function ownFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    // It was removed too.
    return undefined;
  }
}
