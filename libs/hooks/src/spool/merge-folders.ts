// A `.afterloop/` that was found when the default data folder existed already has been moved into that folder.
// Each worktree of a bare repository can have one.
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { TO_MERGE } from "@afterloop/config";
import { messageOf, TOPICS } from "@afterloop/events";
import { copyErasures, type Logger, publish, readErasures, scan } from "@afterloop/projection";
import { moveSpools } from "./spool.js";

/** Takes over their spools and their events. Safe to repeat, and for two processes at once: an event's id counts once. */
export async function mergeMovedFolders({
  settings,
  logger,
}: {
  settings: { data: string; publishTimeoutMs: number };
  logger: Logger;
}): Promise<void> {
  const { data, publishTimeoutMs } = settings;
  for (const name of existsSync(data) ? readdirSync(data) : []) {
    if (!name.startsWith(TO_MERGE)) continue;
    const folder = join(data, name);
    try {
      moveSpools(folder, data);
      const hasLog = existsSync(join(folder, "afterloop.db"));
      if (!hasLog || (await copyEvents(folder, data, publishTimeoutMs))) {
        rmSync(folder, { recursive: true, force: true });
        continue;
      }
      const kept = join(data, name.replace(TO_MERGE, "afterloop.db-kept-"));
      renameSync(folder, kept);
      logger.warn({ folder: kept }, "a merged data folder is kept, since it has dead letters");
    } catch (error) {
      if (existsSync(folder))
        logger.warn({ folder, reason: messageOf(error) }, "a data folder has yet to be merged with this one");
    }
  }
}

/** Gives whether every record could be read. */
async function copyEvents(from: string, to: string, timeoutMs: number): Promise<boolean> {
  const { openSqlite } = await import("@afterloop/sqlite");
  const [source, target] = [openSqlite(from, timeoutMs).log, openSqlite(to, timeoutMs).log];
  try {
    let isWhole = true;
    for (const topic of TOPICS) {
      for await (const { events, letters } of scan(source, topic)) {
        await publish(
          target,
          events.map(({ event }) => event),
        );
        isWhole &&= letters.length === 0;
      }
    }
    await copyErasures(await readErasures(source), target);
    return isWhole;
  } finally {
    await Promise.all([source.close(), target.close()]);
  }
}
