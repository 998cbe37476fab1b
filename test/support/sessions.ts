import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

/** Real projects' sessions, one archive each. */
export function sessionArchives(folder) {
  return existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".tar.xz")) : [];
}

/** Each archive holds a folder with its project's name. */
export async function unpack(folder, target) {
  mkdirSync(target, { recursive: true });
  for (const name of sessionArchives(folder))
    await promisify(execFile)("tar", ["-xJf", join(folder, name), "-C", target]);
}
