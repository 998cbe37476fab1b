import type { Backend, Settings } from "@afterloop/app";
import {
  chooseProjections,
  deferringToServer,
  type OnProgress,
  projectNames,
  readerOf,
  rebuild,
} from "@afterloop/app";
import { type ProjectionStatus, type Store, servedLanes, statusOf } from "@afterloop/projection";
import { type Change, type Conclusion, changesBetween, readConclusions } from "./comparison.js";
import { foldVariants, type Variant, withScratchStore } from "./scratch.js";

export interface Replay {
  /** The names of the projections; by default, all. */
  only?: string[];
  /** Events after this time are passed over. */
  until?: number;
  now?: number;
  onProgress?: OnProgress;
}

/** Rebuilds the views. Where a server is at work, it does so with that one's settings, and warns if its own differ. */
export async function replay(
  backend: Backend,
  { only, onProgress }: Replay,
): Promise<{ projections: ProjectionStatus[]; seconds: number }> {
  const own = chooseProjections(backend.settings, only);
  const chosen = await deferringToServer(backend.store, own);
  const deferred = chosen.filter((one) => !own.includes(one)).map(({ name }) => name);
  if (deferred.length > 0) {
    const message = `the server's settings hold; those here differ for ${deferred.join(", ")}`;
    backend.logger.warn({ file: backend.settings.file }, message);
  }
  const ports = await backend.ports();
  const began = performance.now();
  await rebuild(backend, chosen, onProgress);
  const seconds = Math.round(performance.now() - began) / 1000;
  return { projections: await Promise.all(chosen.map((one) => statusOf(one, ports))), seconds };
}

/** The configured project as it was at an event time. Changes nothing. */
export function lookBack(
  backend: Backend,
  { only, until, now = until, onProgress }: Replay & { until: number },
): Promise<{ project: string; until: string; advice: Conclusion[]; views: Record<string, unknown> }> {
  const { settings } = backend;
  const { project } = settings;
  const projections = chooseProjections(settings, only);
  return withScratchStore(async (store) => {
    await foldVariants(backend, [{ settings, projections, store }], until, onProgress);
    const views: Record<string, unknown> = {};
    for (const lane of (await Promise.all(projections.map(({ name }) => servedLanes(store, name)))).flat()) {
      for (const id of await store.views(lane))
        if (id.project === project)
          views[id.view] = JSON.parse((await store.view(project, id.view)) ?? "null");
    }
    const advice = await readConclusions(readerOf({ store, settings }, project, now));
    return { project, until: new Date(until).toISOString(), advice, views };
  });
}

/** What other settings would make differ, in one project or in all. Changes nothing. */
export function backtest(
  backend: Backend,
  other: Settings,
  { only, until, now = until, onProgress, project }: Replay & { project?: string },
): Promise<Change[]> {
  const variantOf = (settings: Settings, store: Store): Variant => ({
    settings,
    store,
    projections: chooseProjections(settings, only),
  });
  return withScratchStore((first) =>
    withScratchStore(async (second) => {
      const [before, after] = [variantOf(backend.settings, first), variantOf(other, second)];
      await foldVariants(backend, [before, after], until, onProgress);
      const changes: Change[] = [];
      for (const one of project ? [project] : await projectNames(before))
        changes.push(...(await changesBetween(readerOf(before, one, now), readerOf(after, one, now))));
      return changes;
    }),
  );
}
