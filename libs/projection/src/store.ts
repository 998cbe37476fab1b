import type { Recipe } from "./contract.js";

/** How many generations of one projection a partition can hold at once. */
export const SLOTS = 8;

/** One generation of one projection on one partition: the unit of progress and of atomic change. */
export interface LaneId {
  name: string;
  partition: number;
  slot: number;
}

export interface ViewId {
  project: string;
  view: string;
}

/** A record's offset, and a digest of its bytes. */
export type Anchor = [offset: number, digest: string];

export interface Checkpoint extends Recipe {
  /** Higher than that of any lane that was beside it when it began. */
  generation: number;
  /** The next offset to fold. */
  offset: number;
  partitions: number;
  /** How many of the partition's erasures it was built with. */
  erasures: number;
  /** The first and the last record that it read, by which another log is told from its own. */
  anchors?: [first: Anchor, last: Anchor];
  /** Its log is gone. It stays only until a successor has replaced its views. */
  orphaned?: true;
  /** When the process that made it live was started. */
  claimedAt?: number;
  /** Set from the claim until every view is written: the last project that is done, at first "". */
  writtenUpTo?: string;
  /** Views whose last render threw. They keep their earlier content. */
  brokenViews?: (ViewId & { detail: string })[];
}

export interface StoredLane extends LaneId {
  /**
   * A random part that is fixed for the lane's life, a colon, and one that is new with every commit. An
   * offset could not serve as the fence, because a restored snapshot passes the same offset twice.
   */
  stamp: string;
  checkpoint: Checkpoint;
  /** Whether its views are the ones to be read. */
  live: boolean;
  /** Since it was last committed to or kept. */
  idleMs: number;
}

/** In every map, null deletes the entry. */
export interface Change {
  stamp: string;
  checkpoint: Checkpoint;
  /** Starts a new lane in the slot, with nothing of the one before. */
  begins?: boolean;
  /** Makes the lane live. Where views are shared, the lane that was live is no longer, and gets a new stamp. */
  claims?: boolean;
  /** By project, then by name. */
  pages?: Map<string, Map<string, Buffer | null>>;
  views?: (ViewId & { json: string | null; ttlMs?: number })[];
  /** By offset. */
  deadLetters?: Map<number, string | null>;
}

/** Holds all that can be derived from the log. Failures reject with STORE_UNAVAILABLE. */
export interface Store {
  /** Whether all readers get the same views. If not, each generation has its own, and any number can be live. */
  readonly sharesViews: boolean;
  /** A view may be written a moment after its lane's stamp. */
  readonly viewsTrail?: boolean;
  lanes(names: readonly string[], partition: number): Promise<StoredLane[]>;
  /** In a store that can list them: the names of all its lanes on any partition. */
  names?(): Promise<string[]>;
  /** Marks the lanes as in use. False if one has lost a part of itself: it is then gone altogether. */
  keep(lanes: readonly StoredLane[]): Promise<boolean>;
  /** Each project's pages, in order; undefined unless the lane is whole and its stamp starts with `stamp`. */
  load(
    lane: LaneId,
    stamp: string,
    pages: [project: string, names: string[]][],
  ): Promise<(Buffer | null)[][] | undefined>;
  /** Applies all of the change if the lane is whole and still at `stamp` (undefined: the slot is free), else none. */
  commit(lane: LaneId, stamp: string | undefined, change: Change): Promise<boolean>;
  /** Frees the slot, unless it has passed to another lane. Shared views stay. */
  drop(lane: StoredLane): Promise<void>;
  /** The projects that the lane has been given a page for, in no order. */
  projects(lane: LaneId): Promise<string[]>;
  /** The views that the lane has written and not deleted, in no order. */
  views(lane: LaneId): Promise<ViewId[]>;
  /** Whether this is one of them. */
  lists(lane: LaneId, view: ViewId): Promise<boolean>;
  /** In a store that can lose single keys: those of them that have no content. Each call looks at the next thousand or so. */
  lostViews?(lane: LaneId): Promise<ViewId[]>;
  /** The first `limit` by offset, and how many there are. */
  deadLetters(lane: LaneId, limit: number): Promise<{ count: number; letters: string[] }>;
  view(project: string, view: string): Promise<string | undefined>;
  /** Resolves to what an operator should know of how the store is set up. */
  inspect(): Promise<string[]>;
  close(): Promise<void>;
}

/** The start of every stamp that the lane will ever have. */
export function identityOf({ stamp }: Pick<StoredLane, "stamp">): string {
  return stamp.slice(0, stamp.indexOf(":") + 1);
}
