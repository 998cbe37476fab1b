import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Backend, Settings } from "@afterloop/app";
import { each, type OnProgress } from "@afterloop/app";
import {
  byTopic,
  foldUpTo,
  type Projection,
  type Store,
  type Verification,
  verify,
} from "@afterloop/projection";

const LOCK_TIMEOUT_MS = 60_000;

/** On disk, since a fresh fold's state is as large as the served one. */
export async function withScratchStore<Result>(work: (store: Store) => Promise<Result>): Promise<Result> {
  const { openSqlite } = await import("@afterloop/sqlite");
  // The store makes the folder, or on a full disk does without.
  const folder = join(tmpdir(), `afterloop-scratch-${randomUUID()}`);
  const { store } = openSqlite(folder, LOCK_TIMEOUT_MS);
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  const interrupt = (signal: NodeJS.Signals): void => {
    remove();
    process.kill(process.pid, signal);
  };
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  try {
    return await work(store);
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    await store.close();
    remove();
  }
}

export async function verifyAll(
  backend: Backend,
  projections: Projection[],
  onProgress?: OnProgress,
): Promise<Verification> {
  const ports = await backend.ports();
  // With no server, a projection is first built when it is first read. In Redis, its absence is a loss.
  const built: Projection[] = [];
  for (const projection of projections) {
    if (backend.kind === "streaming" || (await ports.store.lanes([projection.name], 0)).length > 0)
      built.push(projection);
  }
  const results = await withScratchStore((scratch) =>
    each(built, onProgress, (projection, onProgress) => verify(projection, ports, scratch, { onProgress })),
  );
  return {
    views: results.reduce((sum, { views }) => sum + views, 0),
    lag: Math.max(0, ...results.map(({ lag }) => lag)),
    differences: results.flatMap(({ differences }) => differences),
  };
}

export interface Variant {
  settings: Settings;
  projections: Projection[];
  store: Store;
}

/** Folds the same records into each variant's store, however the log grows meanwhile. */
export async function foldVariants(
  backend: Backend,
  variants: Variant[],
  until: number | undefined,
  onProgress?: OnProgress,
): Promise<void> {
  const ports = await backend.ports();
  const ends = new Map<string, number[]>();
  for (const { topic } of variants.flatMap(({ projections }) => projections)) {
    if (!ends.has(topic))
      ends.set(
        topic,
        (await ports.log.extents(topic)).map(({ end }) => end),
      );
  }
  for (const { projections, store } of variants) {
    await each(byTopic(projections), onProgress, (group, onProgress) =>
      foldUpTo(
        group.map((projection) => ({ ...projection, until })),
        ends.get((group[0] as Projection).topic) ?? [],
        { ...ports, store },
        { onProgress },
      ),
    );
  }
}
