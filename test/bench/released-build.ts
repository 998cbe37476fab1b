import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

const COMMIT = "2ef154f0f67ba863a2b35de858b6379548372f2f";
const FOLDER = resolve(".cache", `released-${COMMIT.slice(0, 7)}`);

const run = promisify(execFile);

/** The release that the benchmark compares with, built from this repository's history with its own dependencies. */
export async function releasedBuild() {
  if (!existsSync(FOLDER)) await build();
  return { binary: join(FOLDER, "dist/afterloop.cjs") };
}

/** The folder appears whole or not at all. Of two builds at once, the first to finish is kept. */
async function build() {
  await run("git", ["cat-file", "-e", `${COMMIT}^{commit}`]).catch(() => {
    throw new Error(`needs commit ${COMMIT} in this clone; try git fetch --unshallow`);
  });
  await mkdir(".cache", { recursive: true });
  const cwd = await mkdtemp(`${FOLDER}.partial-`);
  try {
    await run("git", ["archive", "--output", join(cwd, "source.tar"), COMMIT]);
    await run("tar", ["-xf", "source.tar"], { cwd });
    await run("npm", ["ci", "--ignore-scripts", "--include=dev", "--no-audit"], { cwd });
    await run("npm", ["run", "build:code"], { cwd });
    await rename(cwd, FOLDER).catch((error) => {
      if (!existsSync(FOLDER)) throw error;
    });
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
