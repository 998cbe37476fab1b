import { isEntryView, type Projection } from "./contract.js";
import type { CatchUpOptions } from "./engine.js";
import { readErasures } from "./erasures.js";
import type { Ports } from "./ports.js";
import { servedAmong } from "./served.js";
import { type Standing, standingOf } from "./status.js";
import type { Store, ViewId } from "./store.js";
import { foldUpTo } from "./what-if.js";

/** A view that a consumer changes while it is being read is looked at again, this many times. */
const ROUNDS = 8;

const INCOMPARABLE = {
  rebuilding: "is being rebuilt",
  outdated: "was built with other settings or another version",
};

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
  standing: Standing;
  /** Whether nothing was committed while the views were read. */
  steady: boolean;
  views: Map<string, string | undefined>;
}

const nameOf = ({ project, view }: ViewId): string => JSON.stringify({ project, view });

async function snapshot(
  store: Store,
  look: () => Promise<Standing>,
  only: ViewId[] | undefined,
): Promise<Snapshot> {
  const { served } = await look();
  const ids = only ?? (served ? await store.views(served) : []);
  const views = new Map(
    await Promise.all(ids.map(async (id) => [nameOf(id), await store.view(id.project, id.view)] as const)),
  );
  const standing = await look();
  return { standing, steady: served?.stamp === standing.served?.stamp, views };
}

async function viewsIn(scratch: Store, name: string, partition: number): Promise<ViewId[]> {
  const lane = servedAmong(await scratch.lanes([name], partition));
  return lane ? scratch.views(lane) : [];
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
  const erasures = await readErasures(ports.log);
  const result: Verification = { views: 0, lag: 0, differences: [] };
  let suspects: (ViewId[] | undefined)[] = extents.map(() => undefined);

  for (let round = 1; suspects.some((ids) => ids?.length !== 0); round++) {
    const snapshots = await Promise.all(
      suspects.map((ids, partition) =>
        snapshot(ports.store, () => standingOf(projection, ports.store, partition, erasures), ids),
      ),
    );
    const problem = snapshots
      .map(({ standing }) => standing.unsettled && INCOMPARABLE[standing.unsettled])
      .find(Boolean);
    if (problem) return { ...result, differences: [{ projection: name, problem }] };
    const ends = snapshots.map(
      ({ standing }, partition) => standing.served?.checkpoint.offset ?? extents[partition]?.end ?? 0,
    );
    result.lag = extents.reduce(
      (sum, { end }, partition) => sum + Math.max(0, end - (ends[partition] ?? 0)),
      0,
    );
    await foldUpTo([projection], ends, { ...ports, store: scratch }, options);

    suspects = await Promise.all(
      snapshots.map(async ({ standing, steady, views }, partition) => {
        const names = new Set([
          ...views.keys(),
          ...(round === 1 ? (await viewsIn(scratch, name, partition)).map(nameOf) : []),
        ]);
        if (round === 1) result.views += names.size;
        for (const { project, view, detail } of (round === 1 && standing.served?.checkpoint.brokenViews) ||
          []) {
          result.differences.push({
            projection: name,
            project,
            view,
            problem: `cannot be rendered: ${detail}`,
          });
          names.delete(nameOf({ project, view }));
        }
        const again: ViewId[] = [];
        for (const key of names) {
          const id: ViewId = JSON.parse(key);
          const [stored, fresh] = [views.get(key), await scratch.view(id.project, id.view)];
          if (
            stored === fresh ||
            (stored === undefined && views.has(key) && isEntryView(projection, id.view))
          )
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

function describe(stored: string | undefined, fresh: string | undefined): string {
  if (stored === undefined) return "is missing";
  return fresh === undefined ? "should not exist" : "differs";
}
