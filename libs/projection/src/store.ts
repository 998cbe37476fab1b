/** One projection's work on one partition: the unit of ownership, progress and atomic change. */
export interface LaneId {
  projection: string;
  partition: number;
}

export interface Checkpoint {
  /**
   * Random, and new with every commit. An offset could not serve as the fence, because a rebuild or a
   * restored snapshot passes the same offset twice.
   */
  stamp: string;
  /** The next offset to fold. */
  offset: number;
  /** Of the projection's version and settings. */
  fingerprint: string;
  partitions: number;
  /** Set during a rebuild: views stay as they are until `offset` reaches it. */
  rebuildUntil?: number;
}

export interface ViewId {
  project: string;
  view: string;
}

/** In every map, null deletes the entry. */
export interface Change {
  checkpoint: Checkpoint;
  /** First drops the lane's state and dead letters. Its views stay readable. */
  clear?: boolean;
  /** By project, then by key. */
  state?: Map<string, Map<string, string | null>>;
  /** Without `json`, a view is only added to the lane's list, and its content left alone. */
  views?: (ViewId & { json?: string | null; ttlMs?: number })[];
  /** Views that expire and are no longer owed. Any content is left for its expiry or the rebuild's end. */
  unlisted?: ViewId[];
  /** By offset. */
  deadLetters?: Map<number, string | null>;
}

/** Holds all that can be derived from the log. Failures reject with STORE_UNAVAILABLE. */
export interface Store {
  checkpoint(lane: LaneId): Promise<Checkpoint | undefined>;
  /** The values of each project's keys, in order; undefined if the lane is no longer at `stamp`. */
  load(
    lane: LaneId,
    stamp: string,
    keys: [project: string, keys: string[]][],
  ): Promise<(string | null)[][] | undefined>;
  /** Applies all of the change if the lane is still at `stamp` (undefined: has no checkpoint), else none. */
  commit(lane: LaneId, stamp: string | undefined, change: Change): Promise<boolean>;
  /** The views that the lane has written, or owes. */
  views(lane: LaneId): Promise<ViewId[]>;
  /** In a store that can lose single keys: those of a random few of the lane's views that have no content. */
  sampleMissing?(lane: LaneId): Promise<ViewId[]>;
  /** The projects that the lane holds state for. */
  projects(lane: LaneId): Promise<string[]>;
  /** The first `limit` by offset, and how many there are. */
  deadLetters(lane: LaneId, limit: number): Promise<{ count: number; letters: string[] }>;
  view(project: string, view: string): Promise<string | undefined>;
  close(): Promise<void>;
}

/** A projection's lanes, by the store alone, so that a reader needs no broker. */
export async function lanesOf(store: Store, projection: string): Promise<LaneId[]> {
  const first = await store.checkpoint({ projection, partition: 0 });
  return Array.from({ length: first?.partitions ?? 0 }, (_, partition) => ({ projection, partition }));
}
