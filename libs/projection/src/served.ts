// Which generation readers get, by the store alone, so that a reader needs no broker.

import { giveWay, shouldGiveWay } from "@afterloop/events";
import type { Projection } from "./contract.js";
import { CONTENTS_PAGE, ProjectState } from "./project-state.js";
import { isSame, MAX_BROKEN_VIEWS } from "./rendering.js";
import { identityOf, type Store, type StoredLane, type ViewId } from "./store.js";

const PROJECTS_PER_LOAD = 100;

/** Whether the lane has written all its views. It may since have been replaced. */
export function isComplete({ live, checkpoint }: StoredLane): boolean {
  const { claimedAt, writtenUpTo, orphaned } = checkpoint;
  return (live || claimedAt !== undefined) && writtenUpTo === undefined && !orphaned;
}

export function isSettled(lane: StoredLane): boolean {
  return lane.live && isComplete(lane);
}

export function newest(lanes: readonly StoredLane[]): StoredLane | undefined {
  return lanes
    .toSorted((a, b) => a.checkpoint.generation - b.checkpoint.generation || a.slot - b.slot)
    .at(-1);
}

/** The newest generation may be one that no one folds any more. */
export function furthest(lanes: readonly StoredLane[]): StoredLane | undefined {
  const offset = Math.max(...lanes.map(({ checkpoint }) => checkpoint.offset));
  return newest(lanes.filter(({ checkpoint }) => checkpoint.offset === offset));
}

/**
 * Of one projection's lanes on a partition, the one that the views are at least as new as. There is none
 * after a loss, until the views have been built again.
 */
export function servedAmong(lanes: readonly StoredLane[]): StoredLane | undefined {
  if (!lanes.some(({ live }) => live)) return undefined;
  return furthest(lanes.filter(isSettled)) ?? furthest(lanes.filter(isComplete));
}

/** One entry for each partition; none at all if not even their number is known. */
async function servedByPartition(store: Store, projection: string): Promise<(StoredLane | undefined)[]> {
  const first = await store.lanes([projection], 0);
  return Promise.all(
    Array.from({ length: first[0]?.checkpoint.partitions ?? 0 }, async (_, partition) =>
      servedAmong(partition === 0 ? first : await store.lanes([projection], partition)),
    ),
  );
}

export async function servedLanes(store: Store, projection: string): Promise<StoredLane[]> {
  return (await servedByPartition(store, projection)).filter((lane) => lane !== undefined);
}

/** For each project that passes the filter, the latest time of any event that these projections have folded. */
export async function latestEventTimes(
  store: Store,
  projections: readonly Projection[],
  isWanted: (project: string) => boolean,
): Promise<Map<string, number>> {
  const times = new Map<string, number>();
  const lanes = await Promise.all(projections.map(({ name }) => servedLanes(store, name)));
  for (const lane of lanes.flat()) {
    const all = (await store.projects(lane)).filter(isWanted);
    for (let from = 0; from < all.length; from += PROJECTS_PER_LOAD) {
      if (shouldGiveWay()) await giveWay();
      const projects = all.slice(from, from + PROJECTS_PER_LOAD);
      const wanted = projects.map((project): [string, string[]] => [project, [CONTENTS_PAGE]]);
      const pages = await store.load(lane, identityOf(lane), wanted);
      projects.forEach((project, row) => {
        const { time, jump } = new ProjectState(pages?.[row]?.[0] ?? null, []).time;
        const latest = Math.max(time, Math.min(jump?.time ?? 0, Date.now()));
        times.set(project, Math.max(latest, times.get(project) ?? 0));
      });
    }
  }
  return times;
}

/** Whether a view, or its absence, can be believed: it is not lost, being built again, or failing to render. */
export async function isTrustworthy(
  store: Store,
  projection: string,
  id: ViewId,
  isPresent: boolean,
): Promise<boolean> {
  const lanes = await servedByPartition(store, projection);
  const isBroken = lanes.some((lane) => {
    const broken = lane?.checkpoint.brokenViews ?? [];
    return broken.some((one) => isSame(one, id)) || broken.length >= MAX_BROKEN_VIEWS;
  });
  if (isBroken) return false;
  const listed = await Promise.all(lanes.map((lane) => lane && store.lists(lane, id)));
  return listed.includes(true) ? isPresent : lanes.length > 0 && !lanes.includes(undefined);
}
