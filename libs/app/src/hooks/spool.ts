import { mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hash } from "../snapshot/file.js";

export interface Destination {
  data: string;
  url?: string;
}

/** Holds a hook's events until the log has them: one file for each call of the hook. What is meant for a server goes to no other. */
export function spoolFolder({ data, url }: Destination): string {
  return join(data, `afterloop.db-spool${url ? `-${hash(url.replace(/\/+$/, ""))}` : ""}`);
}

/**
 * How the name of each file in the folder ends. A clone could bring a spool along, to have its events published
 * with the user's token, but cannot know the inode that the folder will get.
 */
export function endingOf(destination: Destination): string {
  return destination.url ? `-${statSync(spoolFolder(destination)).ino}.json` : ".json";
}

/** Returns the file's name; with `flush`, once it is on disk. An event without an id gets one from it. */
export function spool(destination: Destination, events: object[], { flush = true } = {}): string {
  const folder = spoolFolder(destination);
  if (mkdirSync(folder, { recursive: true, mode: 0o700 })) writeFileSync(join(folder, ".gitignore"), "*\n");
  const name = `${Date.now()}-${process.pid}-${Math.random().toString(36).slice(2)}`;
  const path = join(folder, name);
  writeFileSync(path, JSON.stringify(events.map((event, index) => ({ id: `${name}-${index}`, ...event }))), {
    flush,
  });
  const ending = endingOf(destination);
  renameSync(path, path + ending);
  return name + ending;
}
