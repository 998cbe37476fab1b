import { foldUpTo } from "./aside.js";
import type { Projection } from "./contract.js";
import { fingerprintOf, type Ports } from "./lane.js";
import type { CatchUpOptions } from "./runner.js";
import type { Checkpoint, LaneId, Store, ViewId } from "./store.js";

/** A view that a consumer changes while it is being read is looked at again, this many times. */
const ROUNDS = 8;

export interface Difference extends Partial<ViewId> {
  projection: string;
  problem: string;
}

export interface Verification {
  views: number;
  /** Records that the stored views do not hold yet, and that the comparison therefore left out. */
  lag: number;
  differences: Difference[];
}

interface Snapshot {
  lane: LaneId;
  checkpoint: Checkpoint | undefined;
  /** Whether nothing was committed while the views were read. */
  steady: boolean;
  views: Map<string, string | undefined>;
}

const nameOf = ({ project, view }: ViewId): string => JSON.stringify({ project, view });

async function snapshot(store: Store, lane: LaneId, only: ViewId[] | undefined): Promise<Snapshot> {
  const before = await store.checkpoint(lane);
  const ids = only ?? (await store.views(lane));
  const views = new Map(
    await Promise.all(ids.map(async (id) => [nameOf(id), await store.view(id.project, id.view)] as const)),
  );
  const checkpoint = await store.checkpoint(lane);
  return { lane, checkpoint, steady: before?.stamp === checkpoint?.stamp, views };
}

/** Compares the stored views with a fresh fold, into the empty `scratch`, of the same records. Consumers may be running. */
export async function verify(
  projection: Projection,
  ports: Ports,
  scratch: Store,
  options?: CatchUpOptions,
): Promise<Verification> {
  const { name } = projection;
  const extents = await ports.log.extents(projection.topic);
  const result: Verification = { views: 0, lag: 0, differences: [] };
  let suspects: (ViewId[] | undefined)[] = extents.map(() => undefined);

  for (let round = 1; suspects.some((ids) => ids?.length !== 0); round++) {
    const snapshots = await Promise.all(
      suspects.map((ids, partition) => snapshot(ports.store, { projection: name, partition }, ids)),
    );
    const problem = snapshots.map(({ checkpoint }) => whyIncomparable(projection, checkpoint)).find(Boolean);
    if (problem) return { ...result, differences: [{ projection: name, problem }] };
    const ends = snapshots.map(
      ({ checkpoint }, partition) => checkpoint?.offset ?? extents[partition]?.end ?? 0,
    );
    result.lag = extents.reduce(
      (sum, { end }, partition) => sum + Math.max(0, end - (ends[partition] ?? 0)),
      0,
    );
    await foldUpTo(projection, ends, { ...ports, store: scratch }, options);

    suspects = await Promise.all(
      snapshots.map(async ({ lane, steady, views }) => {
        const names = new Set([
          ...views.keys(),
          ...(round === 1 ? (await scratch.views(lane)).map(nameOf) : []),
        ]);
        if (round === 1) result.views += names.size;
        const again: ViewId[] = [];
        for (const key of names) {
          const id: ViewId = JSON.parse(key);
          const [stored, fresh] = [views.get(key), await scratch.view(id.project, id.view)];
          if (stored === fresh || (stored === undefined && views.has(key) && projection.viewTtlMs?.(id.view)))
            continue;
          if (!steady && round < ROUNDS) again.push(id);
          else
            result.differences.push({
              projection: name,
              ...id,
              problem: steady ? describe(stored, fresh) : "kept changing, so it could not be compared",
            });
        }
        return again;
      }),
    );
  }
  return result;
}

function whyIncomparable(projection: Projection, checkpoint: Checkpoint | undefined): string | undefined {
  if (checkpoint?.rebuildUntil !== undefined) return "is being rebuilt";
  const isOutdated = checkpoint && checkpoint.fingerprint !== fingerprintOf(projection);
  return isOutdated ? "was built with other settings or another version" : undefined;
}

function describe(stored: string | undefined, fresh: string | undefined): string {
  if (stored === undefined) return "is missing";
  return fresh === undefined ? "should not exist" : "differs";
}
