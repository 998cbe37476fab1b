import type { Backend } from "@afterloop/client/internal";
import { type Projection, Runner, statusOf } from "@afterloop/projection";

export type OnProgress = (folded: number, total: number) => void;

/**
 * Brings the views up to date, whether or not `afterloop serve` is also at work. On the streaming
 * backend, state that was built with other settings is the server's, and is left to it.
 */
export async function catchUp(
  backend: Backend,
  projections: Projection[],
  onProgress?: OnProgress,
): Promise<void> {
  const ports = await backend.ports();
  await each(projections, onProgress, async (projection, onProgress) => {
    if (backend.kind === "streaming" && (await statusOf(projection, ports)).state === "outdated") return;
    await new Runner(projection, ports).catchUp({ onProgress });
  });
}

export async function rebuild(
  backend: Backend,
  projections: Projection[],
  onProgress?: OnProgress,
): Promise<void> {
  const ports = await backend.ports();
  await each(projections, onProgress, (projection, onProgress) =>
    new Runner(projection, ports).rebuild({ onProgress }),
  );
}

/** Runs them side by side, and reports their progress as one. */
export async function each<Result>(
  projections: Projection[],
  onProgress: OnProgress | undefined,
  work: (projection: Projection, onProgress: OnProgress) => Promise<Result>,
): Promise<Result[]> {
  const sums = { folded: 0, total: 0 };
  return Promise.all(
    projections.map((projection) => {
      let last = { folded: 0, total: 0 };
      return work(projection, (folded, total) => {
        sums.folded += folded - last.folded;
        sums.total += total - last.total;
        last = { folded, total };
        onProgress?.(sums.folded, sums.total);
      });
    }),
  );
}
