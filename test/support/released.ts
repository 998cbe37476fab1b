import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { ServerUnavailable } from "@afterloop/infra";

const COMMIT = "2ef154f0f67ba863a2b35de858b6379548372f2f";
const FOLDER = resolve(".cache", `released-${COMMIT.slice(0, 7)}`);

/** The views whose Redis keys the release documents. */
export const PUBLIC_VIEW = /^(lessons:pipeline|lessons:session|findings|retro|rules|tiers:.+)$/;

const run = promisify(execFile);

/**
 * The release that stored data must stay compatible with, built from this repository's history with its
 * own dependencies. Rejects with `ServerUnavailable` if the clone lacks the commit.
 */
export async function releasedBuild() {
  if (!existsSync(FOLDER)) await build();
  return { binary: join(FOLDER, "dist/afterloop.cjs"), sdk: join(FOLDER, "dist/index.js") };
}

/** The folder appears whole or not at all. Of two builds at once, the first to finish is kept. */
async function build() {
  await run("git", ["cat-file", "-e", `${COMMIT}^{commit}`]).catch(() => {
    throw new ServerUnavailable(`needs commit ${COMMIT} in this clone; try git fetch --unshallow`);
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

/** The bytes of a project's public Redis keys, by the view's name. */
export async function publicKeys(redis, namespace, project) {
  const prefix = `${namespace}:{${project}}:`;
  const names = (await redis.keys(`${prefix}*`)).map((key) => key.slice(prefix.length));
  const views = {};
  for (const name of names.filter((one) => PUBLIC_VIEW.test(one)))
    views[name] = await redis.get(prefix + name);
  return views;
}

const ADDED_FIELDS = ["more_units", "pooled", "mistake", "decided", "dismissed"];

/** Without what has been added or corrected since the release. Everything else must be exactly as it was. */
export const asReleased = (text) =>
  JSON.parse(text, (name, value) => {
    if (ADDED_FIELDS.includes(name)) return undefined;
    if (name === "fact") return value.replace(" that failed or reported work", "");
    if (name !== "findings" || !value[0]?.key) return value;
    return value
      .filter(({ key }) => !key.startsWith("stage-rejects"))
      .sort((a, b) => a.key.localeCompare(b.key));
  });

export const viewsAsReleased = (views) =>
  Object.fromEntries(Object.entries(views).map(([name, text]) => [name, asReleased(text)]));
