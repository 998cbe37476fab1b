import { setTimeout as sleep } from "node:timers/promises";
import { allProjections, type Backend } from "@afterloop/app";
import { giveWay, shouldGiveWay } from "@afterloop/events";
import { type Projection, type StoredLane, servedLanes } from "@afterloop/projection";
import type { Chore } from "./chore.js";

const POLL_MS = 1000;
const CATCH_UP_POLL_MS = 200;

/** Attends to a partition's projects whenever its views have moved on, and to each when it is due or the settings have changed. */
export async function watch(
  chore: Chore,
  backend: Backend,
  signal: AbortSignal,
  onStep: () => void,
): Promise<void> {
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => {});
  const [stamps, dues] = [new Map<string, string>(), new Map<string, number>()];
  let { settings } = backend;
  let moved: string[] = [];
  while (!signal.aborted) {
    if (settings !== backend.settings) stamps.clear();
    settings = backend.settings;
    const names = chore.follows(settings);
    const projections = allProjections(settings).filter(({ name }) => names.includes(name));
    if (projections.length === 0) dues.clear();
    const lanes = await caughtUp(projections, backend, () =>
      pause(CATCH_UP_POLL_MS).then(() => !signal.aborted),
    );

    const began = Date.now();
    // The last round may have come between a stamp and its views.
    if (backend.store.viewsTrail) for (const project of moved) dues.set(project, 0);
    moved = [];
    for (const lane of lanes) {
      const place = `${lane.name} ${lane.partition}`;
      if (stamps.get(place) === lane.stamp) continue;
      moved = moved.concat(await backend.store.projects(lane));
      stamps.set(place, lane.stamp);
    }
    for (const project of moved) dues.set(project, 0);
    for (const [project, due] of dues) {
      if (shouldGiveWay()) await giveWay();
      if (due <= began && !signal.aborted) dues.set(project, await chore.attend(project, signal));
    }
    onStep();
    // With many busy projects a round is long, and must leave the consumers most of the time.
    await pause(Math.min(30 * POLL_MS, POLL_MS + 4 * (Date.now() - began)));
  }
}

/**
 * The served lanes, once they have all that the log holds now. So a chore sees what it noted last round, and never
 * views that are halfway through a rebuild. None if `wait` gives false first.
 */
async function caughtUp(
  projections: Projection[],
  backend: Backend,
  wait: () => Promise<boolean>,
): Promise<StoredLane[]> {
  const { log, store } = await backend.ports();
  const topics = [...new Set(projections.map(({ topic }) => topic))];
  const extents = new Map(
    await Promise.all(topics.map(async (topic) => [topic, await log.extents(topic)] as const)),
  );
  do {
    const lanes = await Promise.all(projections.map(({ name }) => servedLanes(store, name)));
    const isWhole = projections.every(({ topic }, index) =>
      extents.get(topic)?.every(({ start, end }, partition) => {
        const lane = lanes[index]?.find((one) => one.partition === partition);
        return (lane?.checkpoint.offset ?? start) >= end;
      }),
    );
    if (isWhole) return lanes.flat();
  } while (await wait());
  return [];
}
