import { hash } from "node:crypto";
import { TOPICS, type Topic } from "@afterloop/events";
import { closedBy } from "./decode.js";
import { copyErasures, readErasures } from "./erasures.js";
import type { Log, LogRecord, NewRecord } from "./log.js";
import { batchesOf, scan } from "./scan.js";

export interface Copied {
  events: number;
  /** Records that cannot be read, and are dead letters in the copy too. */
  dead_letters: number;
}

/**
 * Copies every record that is not erased or closed, byte for byte, to its project's partition of the
 * target. Both logs must share a registry. Safe to repeat: each event keeps its id, and a dead letter,
 * which has none, is not copied twice.
 */
export async function copyLog(
  source: Log,
  target: Log,
  onProgress?: (copied: Copied) => void,
): Promise<Copied> {
  const copied = { events: 0, dead_letters: 0 };
  for (const topic of TOPICS) {
    const { closed, isStray, hasStrays } = await survey(source, topic);
    const held = await lettersIn(target, topic);
    // If partitions were added, a project's earlier events lie where it no longer belongs. They go first.
    for (const strays of hasStrays ? [true, false] : [undefined]) {
      for await (const { partition, records, events, letters } of scan(source, topic)) {
        const projects = new Map(events.map(({ offset, event }) => [offset, event.project]));
        const open = new Map(letters.map(({ letter }) => [letter.offset, letter]));
        const kept: NewRecord[] = [];
        for (const record of records) {
          const { offset, key, value } = record;
          const letter = closed.has(`${partition}:${offset}`) ? undefined : open.get(offset);
          if (!letter && !projects.has(offset)) continue;
          if (strays !== undefined && strays !== isStray(record, partition)) continue;
          copied[!letter || letter.reason === "wrong_partition" ? "events" : "dead_letters"]++;
          const copies = (letter && held.get(digestOf(record))) ?? 0;
          if (copies > 0) {
            held.set(digestOf(record), copies - 1);
            continue;
          }
          kept.push({ topic, key: projects.get(offset) ?? letter?.project ?? key ?? "", value });
        }
        if (kept.length > 0) await target.append(kept);
        onProgress?.(copied);
      }
    }
  }
  await copyErasures(await readErasures(source), target);
  return copied;
}

const digestOf = ({ value }: LogRecord): string => hash("sha256", value ?? "");

/** How many dead letters a topic has, open or closed, by a digest of their bytes. */
async function lettersIn(log: Log, topic: Topic): Promise<Map<string, number>> {
  const found = new Map<string, number>();
  for await (const { records, letters } of scan(log, topic)) {
    const offsets = new Set(letters.map(({ letter }) => letter.offset));
    for (const record of records.filter(({ offset }) => offsets.has(offset))) {
      const digest = digestOf(record);
      found.set(digest, (found.get(digest) ?? 0) + 1);
    }
  }
  return found;
}

/** What must be known of a topic before its first record is copied. It decodes nothing. */
async function survey(
  log: Log,
  topic: Topic,
): Promise<{
  closed: Set<string>;
  hasStrays: boolean;
  isStray(record: LogRecord, partition: number): boolean;
}> {
  const { length } = await log.extents(topic);
  const isStray = ({ key }: LogRecord, partition: number): boolean =>
    key !== null && log.partitionOf(key, length) !== partition;
  const closed = new Set<string>();
  let hasStrays = false;
  for await (const { partition, records } of batchesOf(log, topic)) {
    for (const record of records) {
      const offset = closedBy(record);
      if (offset !== undefined) closed.add(`${partition}:${offset}`);
      else hasStrays ||= isStray(record, partition);
    }
  }
  return { closed, hasStrays, isStray };
}
