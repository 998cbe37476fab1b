// What the scripts that make stored data share. Their arguments are a built release and the folder to fill.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { startLocalServers } from "@afterloop/infra";
import { readDeployment } from "./streaming.js";

export const PROJECT = "acme/shop";
export const work = mkdtempSync(join(tmpdir(), "afterloop-"));
process.on("exit", () => rmSync(work, { recursive: true }));
const [binary, target] = process.argv.slice(2).map((path) => resolve(path));
mkdirSync(target, { recursive: true });

/** A new repository, and the released command line in it. */
export function repository(name, variables = {}) {
  const cwd = join(work, name);
  mkdirSync(cwd);
  execFileSync("git", ["init", "-q"], { cwd });
  execFileSync("git", ["remote", "add", "origin", `https://example.com/${PROJECT}.git`], { cwd });
  const env = { PATH: process.env.PATH, HOME: join(work, "home"), ...variables };
  const text = (args, input) =>
    execFileSync(process.execPath, [binary, ...args], { cwd, env, input }).toString();
  return { cwd, env, text, ask: (args, input) => JSON.parse(text([...args, "--json"], input)) };
}

export const save = (name, value) =>
  writeFileSync(join(target, `${name}.json.gz`), gzipSync(JSON.stringify(value)));

export function saveDataFolder({ cwd }) {
  execFileSync("tar", ["-czf", join(target, "folder.tar.gz"), "--numeric-owner", ".afterloop"], { cwd });
}

/** Runs `fill` on new servers, and saves what it returns beside all that they then hold. */
export async function saveDeployment(fill) {
  const servers = await startLocalServers({});
  const env = { ...servers.env, AFTERLOOP_KAFKA_PARTITIONS: "3", AFTERLOOP_PUBLISH_TIMEOUT_MS: "60000" };
  try {
    save("streaming", { said: await fill(repository("team", env)), ...(await readDeployment(env)) });
  } finally {
    await servers.stop();
  }
}
