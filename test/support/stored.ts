import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { temporaryFolder } from "./harness.js";

const FOLDER = resolve("test/stored/9ee3aee");

/** One of the files that test/stored/make.ts wrote. */
export const stored = (name) => JSON.parse(gunzipSync(readFileSync(`${FOLDER}/${name}.json.gz`)).toString());

export const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd }).toString();

/** A new repository of the project acme/shop. */
export function repository() {
  const cwd = temporaryFolder();
  git(cwd, "init", "-q");
  git(cwd, "remote", "add", "origin", "https://example.com/acme/shop.git");
  return cwd;
}

/** Puts `.afterloop/` into the folder, as the release left it: a database, and a spool with one call waiting. */
export function unpackReleasedFolder(cwd) {
  execFileSync("tar", ["-xzf", `${FOLDER}/folder.tar.gz`, "--no-same-owner"], { cwd });
}
