import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, readFile, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ServerUnavailable } from "@afterloop/infra";

const PINNED = join(import.meta.dirname, "pinned");
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "afterloop");

/** The node_modules with the pinned programs. Install scripts would only link a binary that is there already. */
export async function installPrograms() {
  const lock = await readFile(join(PINNED, "package-lock.json"));
  const folder = join(CACHE, `harnesses-${createHash("sha256").update(lock).digest("hex").slice(0, 8)}`);
  const finished = join(folder, "finished");
  if (!existsSync(finished)) {
    console.error(`Installing the coding agents into ${folder}`);
    await cp(PINNED, folder, { recursive: true });
    // Not `ci`, which refuses a lock file that lacks the builds for other systems.
    const args = ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"];
    await promisify(execFile)("npm", args, { cwd: folder }).catch((error) => {
      throw new ServerUnavailable(`cannot install the coding agents from npm: ${error.message}`);
    });
    await writeFile(finished, "");
  }
  return join(folder, "node_modules");
}
