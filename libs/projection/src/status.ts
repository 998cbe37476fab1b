import type { Projection } from "./contract.js";
import { fingerprintOf, type Ports } from "./lane.js";

export interface ProjectionStatus {
  name: string;
  topic: string;
  /** `outdated`: stored with other settings or by another version, and not yet being rebuilt. */
  state: "current" | "behind" | "rebuilding" | "outdated";
  /** Offsets in the log, and how many of them are still to be folded. */
  records: number;
  lag: number;
  dead_letters: number;
  partitions: { offset: number; lag: number }[];
}

/** Reads only. */
export async function statusOf(projection: Projection, { log, store }: Ports): Promise<ProjectionStatus> {
  const { name, topic } = projection;
  const totals = { records: 0, lag: 0, dead_letters: 0 };
  const partitions: ProjectionStatus["partitions"] = [];
  let rebuilding = false;
  let outdated = false;
  for (const [partition, { start, end }] of (await log.extents(topic)).entries()) {
    const lane = { projection: name, partition };
    const checkpoint = await store.checkpoint(lane);
    totals.records += end - start;
    const offset = checkpoint?.offset ?? start;
    const lag = Math.max(0, end - offset);
    partitions.push({ offset, lag });
    totals.lag += lag;
    totals.dead_letters += (await store.deadLetters(lane, 0)).count;
    rebuilding ||= checkpoint?.rebuildUntil !== undefined;
    outdated ||= checkpoint !== undefined && checkpoint.fingerprint !== fingerprintOf(projection);
  }
  const progress = totals.lag > 0 ? "behind" : "current";
  const unsettled = (outdated && "outdated") || (rebuilding && "rebuilding");
  return { name, topic, state: unsettled || progress, ...totals, partitions };
}
