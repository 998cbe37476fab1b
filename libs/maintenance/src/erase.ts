import type { Backend } from "@afterloop/app";
import { allProjections, catchUp, deploymentOf, knownProjections, type OnProgress } from "@afterloop/app";
import { TOPICS } from "@afterloop/events";
import { forgetErased } from "@afterloop/hooks";
import { ImportNotes } from "@afterloop/import";
import {
  countErasures,
  idLaneName,
  type Log,
  type Projection,
  publishErasure,
  readErasures,
  scan,
} from "@afterloop/projection";

export interface Subject {
  project: string;
  session?: string;
}

/** How many records of it the log shows, repeats included. */
export async function countEvents(log: Log, { project, session }: Subject): Promise<number> {
  let count = 0;
  for (const topic of TOPICS) {
    const home = log.partitionOf(project, (await log.extents(topic)).length);
    for await (const { events } of scan(log, topic, home)) {
      for (const { event } of events) {
        const isOwn = session === undefined || ("session" in event && event.session === session);
        if (event.project === project && isOwn) count++;
      }
    }
  }
  return count;
}

/**
 * Publishes the erasure and rebuilds the project's partition without it. Safe to repeat. Resolves to the
 * projections whose views still show it, because another process holds them and has yet to rebuild.
 */
export async function erase(
  backend: Backend,
  { project, session }: Subject,
  onProgress?: OnProgress,
): Promise<string[]> {
  const { log, store } = await backend.ports();
  const projections: Projection[] = [];
  for (const projection of knownProjections(backend.settings)) {
    // One that is switched off may have left views behind.
    const isWanted = allProjections(backend.settings).some(({ name }) => name === projection.name);
    if (isWanted || (await store.lanes([projection.name], 0)).length > 0) projections.push(projection);
  }
  // Only a generation that has written a shared view knows to have it deleted.
  if (store.sharesViews) await catchUp(backend, projections, { onProgress, insists: true });

  const { topics } = await publishErasure(log, project, session);
  for (const topic of log.remove ? TOPICS : []) {
    for await (const { partition, erased } of scan(log, topic))
      if (erased.length > 0) await log.remove?.(topic, partition, erased);
  }
  await catchUp(backend, projections, { onProgress, insists: true });
  // A plugin that is not loaded cannot fold the log again now, so its state goes. It is built anew when next used.
  const rebuilt = [...projections.map(({ name }) => name), ...TOPICS.map(idLaneName)];
  const others = (await store.names?.())?.filter((name) => !rebuilt.includes(name)) ?? [];
  for (const lane of others[0] ? await store.lanes(others, 0) : []) await store.drop(lane);
  await log.compact?.();
  // They name the folder and the remote of each session.
  new ImportNotes(backend.settings.data).clear();
  forgetErased(deploymentOf(backend.settings), { project, session });

  const erasures = await readErasures(log);
  const waiting: string[] = [];
  for (const { name, topic } of projections) {
    const home = topics[topic]?.home;
    const lanes = home === undefined ? [] : await store.lanes([name], home);
    if (lanes.some((lane) => lane.checkpoint.erasures < countErasures(erasures, topic, lane.partition)))
      waiting.push(name);
  }
  return waiting;
}
