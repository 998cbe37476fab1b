import { setTimeout as sleep } from "node:timers/promises";
import { type Store, servedLanes } from "@afterloop/projection";
import type { Analyst } from "./analyst.js";

const POLL_MS = 1000;

/** Reviews a partition's projects whenever its retros have moved on, or a retry is due. */
export async function watch(
  analyst: Analyst,
  store: Store,
  signal: AbortSignal,
  onStep: () => void,
): Promise<void> {
  const reviewed = new Map<number, { stamp: string; due: number }>();
  while (!signal.aborted) {
    const began = Date.now();
    for (const lane of await servedLanes(store, "retro")) {
      const { stamp } = lane;
      const last = reviewed.get(lane.partition);
      if (last && last.stamp === stamp && last.due > Date.now()) continue;
      let due = Number.POSITIVE_INFINITY;
      for (const project of await store.projects(lane))
        due = Math.min(due, await analyst.review(project, signal));
      reviewed.set(lane.partition, { stamp, due });
    }
    onStep();
    // With many busy projects a round is long, and must leave the consumers most of the time.
    await sleep(Math.min(30 * POLL_MS, POLL_MS + 4 * (Date.now() - began)), undefined, { signal }).catch(
      () => {},
    );
  }
}
