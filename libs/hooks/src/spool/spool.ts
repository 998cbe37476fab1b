import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { hash, makePrivateFolder } from "../files.js";

export interface Destination {
  data: string;
  url?: string;
}

export interface Owner extends Destination {
  project: string;
}

const SPOOL = "afterloop.db-spool";

/** Holds a hook's events until the log has them: one file for each call of the hook. What is meant for a server goes to no other. */
export function spoolFolder({ data, url }: Destination): string {
  return join(data, `${SPOOL}${url ? `-${hash(url.replace(/\/+$/, ""))}` : ""}`);
}

/** Gives the folder. */
export function makeSpool(destination: Destination): string {
  return makePrivateFolder(spoolFolder(destination));
}

/**
 * How the name of each file in the folder ends. A clone could bring a spool along, to have its events published
 * with the user's token, but cannot know the inode that the folder will get.
 */
export function endingOf(destination: Destination): string {
  return destination.url ? `-${statSync(spoolFolder(destination)).ino}.json` : ".json";
}

/** The paths of the spool's files whose names end so, oldest first. */
export function filesIn(destination: Destination, ending: (destination: Destination) => string): string[] {
  const folder = spoolFolder(destination);
  if (!existsSync(folder)) return [];
  const end = ending(destination);
  return readdirSync(folder)
    .filter((name) => name.endsWith(end))
    .sort()
    .map((name) => join(folder, name));
}

/** Writes the events to a new file and returns its path. An event with no id gets one from the file's name. */
export function spool(destination: Destination, events: object[]): string {
  const name = `${Date.now()}-${process.pid}-${Math.random().toString(36).slice(2)}`;
  const path = join(makeSpool(destination), name);
  const json = JSON.stringify(events.map((event, index) => ({ id: `${name}-${index}`, ...event })));
  try {
    writeFileSync(path, json, { flush: true });
  } catch (error) {
    // On a full disk, each hook would leave an empty draft.
    rmSync(path, { force: true });
    throw error;
  }
  const file = path + endingOf(destination);
  try {
    renameSync(path, file);
  } catch (error) {
    // `finishDrafts` was quicker.
    if (existsSync(path)) throw error;
  }
  return file;
}

/** A hook writes its file under this name, and then adds the ending. */
const DRAFT = /^\d+-\d+-[a-z\d]+$/;

/** Gives their ending to the drafts of hooks that were killed, or whose folder was moved, before they could. */
export function finishDrafts(destination: Destination): void {
  for (const draft of filesIn(destination, () => "").filter((path) => DRAFT.test(basename(path)))) {
    try {
      JSON.parse(readFileSync(draft, "utf8"));
      renameSync(draft, draft + endingOf(destination));
    } catch {
      // It is still being written, or its hook has just renamed it.
    }
  }
}

/** Moves the files of every spool in one data folder to the spool of the same name in another. */
export function moveSpools(from: string, to: string): void {
  for (const name of readdirSync(from).filter((one) => one.startsWith(SPOOL))) {
    const [source, target] = [join(from, name), join(to, name)];
    mkdirSync(target, { recursive: true, mode: 0o700 });
    const [oldInode, newInode] = [source, target].map((folder) => `-${statSync(folder).ino}.`) as [
      string,
      string,
    ];
    for (const file of readdirSync(source).filter((one) => !one.endsWith(".lock")))
      renameSync(join(source, file), join(target, file.replace(oldInode, newInode)));
  }
}

/** Holds what went wrong when the background process last tried to send. */
export function problemFile(destination: Destination): string {
  return join(spoolFolder(destination), "problem");
}
