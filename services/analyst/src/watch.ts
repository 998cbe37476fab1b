import { setTimeout as sleep } from "node:timers/promises";
import { type Analyst, type Backend, endpointOf, type Settings } from "@afterloop/app";
import { servedLanes } from "@afterloop/projection";
import type { RetroSettings } from "@afterloop/retro";

const POLL_MS = 1000;

/** Reviews a partition's projects whenever its retros have moved on, a retry is due or the settings have changed. */
export async function watch(
  analyst: Analyst,
  backend: Backend,
  signal: AbortSignal,
  onStep: () => void,
): Promise<void> {
  const reviewed = new Map<number, { stamp: string; due: number }>();
  const { store } = backend;
  let { settings } = backend;
  while (!signal.aborted) {
    const began = Date.now();
    if (settings !== backend.settings) reviewed.clear();
    settings = backend.settings;
    for (const lane of isOnAnywhere(settings) ? await servedLanes(store, "retro") : []) {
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

function isOnAnywhere({ sections }: Settings): boolean {
  return sections.all.some(({ retro }) => typeof endpointOf(retro as RetroSettings) !== "string");
}
