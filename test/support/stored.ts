import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { temporaryFolder } from "./harness.js";

const pathOf = (commit, file) => resolve("test/stored", commit, file);

/** One of the files that a script in test/stored wrote. */
export const stored = (name, commit = "9ee3aee") =>
  JSON.parse(gunzipSync(readFileSync(pathOf(commit, `${name}.json.gz`))).toString());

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
export function unpackReleasedFolder(cwd, commit = "9ee3aee") {
  execFileSync("tar", ["-xzf", pathOf(commit, "folder.tar.gz"), "--no-same-owner"], { cwd });
}
