import { mkdirSync, renameSync, writeFileSync } from "node:fs";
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

/** Returns the file's name; with `flush`, once it is on disk. An event without an id gets one from it. */
export function spool(destination: Destination, events: object[], { flush = true } = {}): string {
  const folder = spoolFolder(destination);
  if (mkdirSync(folder, { recursive: true, mode: 0o700 })) writeFileSync(join(folder, ".gitignore"), "*\n");
  const name = `${Date.now()}-${process.pid}-${Math.random().toString(36).slice(2)}`;
  const path = join(folder, name);
  writeFileSync(path, JSON.stringify(events.map((event, index) => ({ id: `${name}-${index}`, ...event }))), {
    flush,
  });
  renameSync(path, `${path}.json`);
  return `${name}.json`;
}
