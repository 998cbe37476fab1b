import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Backend } from "@afterloop/client/internal";
import { type Event, messageOf, parseImported } from "@afterloop/events";
import { publish } from "@afterloop/projection";
import { spoolFolder } from "./spool.js";

const FILES_PER_PUBLISH = 200;

/** Oldest first. */
export function spooledFiles(data: string): string[] {
  const folder = spoolFolder(data);
  return existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => name.endsWith(".json"))
        .sort()
    : [];
}

/** A file is removed only once its events are durable. Two processes may send the same one: its ids count once. */
export async function unspool(backend: Backend, files = spooledFiles(backend.settings.data)): Promise<void> {
  const paths = files.map((name) => join(spoolFolder(backend.settings.data), name));
  while (paths.length > 0) {
    const batch = paths.splice(0, FILES_PER_PUBLISH);
    await publish(
      (await backend.ports()).log,
      batch.flatMap((path) => eventsIn(path, backend)),
    );
    for (const path of batch) rmSync(path, { force: true });
  }
}

function eventsIn(path: string, { settings, logger }: Backend): Event[] {
  try {
    const inputs: unknown[] = JSON.parse(readFileSync(path, "utf8"));
    return inputs.map((input) => parseImported(input, { project: settings.project, now: Date.now() }));
  } catch (error) {
    if (!existsSync(path)) return [];
    renameSync(path, `${path}.rejected`);
    logger.warn({ file: `${path}.rejected`, reason: messageOf(error) }, "a spooled file was set aside");
    return [];
  }
}
