// A note for each transcript that a hook has named. Lines are only added to it, so any process may write at any time.
import { appendFileSync, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fieldsIn } from "@afterloop/importers";
import { hash } from "../snapshot/file.js";
import { filesIn, makeSpool, type Owner, spoolFolder } from "./spool.js";

export interface Followed {
  path: string;
  /** The checkout that the session runs in. */
  root: string;
  /** The ids of the calls that have been spooled. */
  spooled: Set<string>;
  /** The transcript's size when it was last read. */
  size: number;
}

/** With the inode, as `endingOf` has it: a note that came with a clone could name any file. */
function endingFor(owner: Owner): string {
  return `-${hash(owner.project)}-${statSync(spoolFolder(owner)).ino}.follow`;
}

export function follow(owner: Owner, transcript: Pick<Followed, "path" | "root">, spooled: string[]): void {
  const note = join(makeSpool(owner), hash(transcript.path) + endingFor(owner));
  addTo(note, { ...(!existsSync(note) && transcript), spooled });
}

export function addTo(note: string, line: { path?: string; spooled: string[]; size?: number }): void {
  appendFileSync(note, `\n${JSON.stringify(line)}`);
}

export function notesOf(owner: Owner): string[] {
  return filesIn(owner, () => endingFor(owner));
}

export function readNote(note: string): Followed {
  const lines = readFileSync(note, "utf8").split("\n").map(fieldsIn);
  return {
    ...Object.assign({ path: "", root: "", size: 0 }, ...lines),
    spooled: new Set(lines.flatMap(({ spooled }) => (spooled ?? []) as string[])),
  };
}
