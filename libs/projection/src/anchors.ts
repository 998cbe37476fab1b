// A checkpoint's offset means something only in the log that it came from. Anchors tell whether this is that log.
import { hash } from "node:crypto";
import type { Topic } from "@afterloop/events";
import type { Extent, Log, LogRecord } from "./log.js";
import type { Anchor, StoredLane } from "./store.js";

function anchorOf({ offset, key, value }: LogRecord): Anchor {
  return [offset, hash("sha256", value ?? key ?? "").slice(0, 16)];
}

export function anchorsOf(records: readonly LogRecord[]): [Anchor, Anchor] | undefined {
  const [first, last] = [records[0], records.at(-1)];
  return first && last && [anchorOf(first), anchorOf(last)];
}

/** The lanes that were built from another log, or from a part of this one that it has lost. Retention is no such loss. */
export async function findOrphans(
  log: Log,
  topic: Topic,
  { start, end }: Extent,
  lanes: readonly StoredLane[],
): Promise<StoredLane[]> {
  const digests = new Map<number, string | undefined>();
  const orphans: StoredLane[] = [];
  for (const lane of lanes) {
    const { offset, anchors = [] } = lane.checkpoint;
    let isOwn = offset <= end;
    for (const [at, digest] of anchors) {
      if (!isOwn || at < start) continue;
      if (!digests.has(at)) {
        const { from, records } = await log.read(topic, lane.partition, at, 1);
        if (from > at) continue;
        digests.set(at, records[0]?.offset === at ? anchorOf(records[0])[1] : undefined);
      }
      isOwn = digests.get(at) === digest;
    }
    if (!isOwn) orphans.push(lane);
  }
  return orphans;
}
