import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Ports } from "./ports.js";
import { type Anchor, type Change, type Checkpoint, identityOf, type StoredLane } from "./store.js";

const CACHE_BYTES = 64 * 2 ** 20;
/** What a project takes in the cache beyond its pages. */
const ENTRY_BYTES = 2048;

/** Another writer moved the lane on, or the store lost it, so the work in hand is void. */
export class Fenced extends Error {}

/** What a lane holds of one project. */
export interface Held {
  readonly size: number;
  takeChanges(): Map<string, Buffer | null>;
}

/** Keeps the projects of an engine's lanes between commits. */
export type Cache = LRUCache<string, Held>;

export function createCache(): Cache {
  // A project too large for the cache would be loaded again for every batch.
  return new LRUCache({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ size }) => Math.min(size + ENTRY_BYTES, CACHE_BYTES / 2),
  });
}

export function nextStamp(lane?: StoredLane): string {
  return (lane ? identityOf(lane) : `${randomUUID()}:`) + randomUUID();
}

let opened = 0;

/**
 * A stored lane, and the work on it that is not committed yet. Any number of processes may run the same one:
 * each commit is a compare-and-set on its stamp, and the loser reads it again and carries on from there.
 */
export abstract class Lane<Project extends Held> {
  stored: StoredLane;
  /** The next offset to fold. */
  offset: number;
  protected readonly ports: Ports;
  protected readonly inHand = new Map<string, Project>();
  /** The changes to projects that were put down, and what of those the cache gets once they are committed. */
  #pages: NonNullable<Change["pages"]> = new Map();
  #toCache: [string, Project][] = [];
  readonly #cache: Cache | undefined;
  #cachePrefix = `${opened++}}`;
  #anchors: Checkpoint["anchors"];

  constructor(stored: StoredLane, ports: Ports, cache?: Cache) {
    this.stored = stored;
    this.offset = stored.checkpoint.offset;
    this.ports = ports;
    this.#cache = cache;
    this.#anchors = stored.checkpoint.anchors;
  }

  /** Notes that all before `offset` is folded, and which records stood first and last in the latest batch. */
  pass(offset: number, anchors?: [Anchor, Anchor]): void {
    if (offset <= this.offset) return;
    this.offset = offset;
    if (anchors) this.#anchors = [this.#anchors?.[0] ?? anchors[0], anchors[1]];
  }

  /** Gives up the work in hand, and all that is cached unless the lane is still at the same stamp. */
  rewind(stored = this.stored): void {
    if (stored.stamp !== this.stored.stamp) this.#cachePrefix = `${opened++}}`;
    this.stored = stored;
    this.offset = stored.checkpoint.offset;
    this.#anchors = stored.checkpoint.anchors;
    this.inHand.clear();
    this.#pages = new Map();
    this.#toCache = [];
  }

  /** Packs the projects in hand, all but one. None of them may be used again before the commit. */
  putDown(except?: string): void {
    for (const name of this.inHand.keys()) if (name !== except) this.putDownOne(name);
  }

  protected putDownOne(name: string): void {
    const project = this.inHand.get(name) as Project;
    const changes = this.changesOf(name, project);
    if (changes.size > 0) this.#pages.set(name, changes);
    if (this.#cache) this.#toCache.push([name, project]);
    this.inHand.delete(name);
  }

  protected changesOf(_name: string, project: Project): Map<string, Buffer | null> {
    return project.takeChanges();
  }

  /** Takes the projects in hand, and gives those that must first be loaded. */
  protected take(projects: Iterable<string>): string[] {
    const missing: string[] = [];
    for (const project of projects) {
      if (this.inHand.has(project)) continue;
      const cached = this.#cache?.get(this.#cachePrefix + project);
      this.#cache?.delete(this.#cachePrefix + project);
      if (cached) this.inHand.set(project, cached as Project);
      else missing.push(project);
    }
    return missing;
  }

  protected async load(pages: [string, string[]][], stamp = this.stored.stamp): Promise<(Buffer | null)[][]> {
    if (pages.every(([, names]) => names.length === 0)) return pages.map(() => []);
    const loaded = await this.ports.store.load(this.stored, stamp, pages);
    if (!loaded) throw new Fenced();
    return loaded;
  }

  /** Commits the work in hand. After a failure, the lane must be rewound before it is used again. */
  protected async save(
    change: Partial<Omit<Change, "checkpoint">>,
    notes?: Partial<Checkpoint>,
  ): Promise<void> {
    const { stored, offset } = this;
    this.putDown();
    const pages = new Map([...this.#pages, ...(change.pages ?? [])]);
    const checkpoint = { ...stored.checkpoint, offset, anchors: this.#anchors, ...notes };
    const stamp = nextStamp(stored);
    if (!(await this.ports.store.commit(stored, stored.stamp, { ...change, stamp, checkpoint, pages })))
      throw new Fenced();
    this.stored = { ...stored, stamp, checkpoint, live: stored.live || change.claims === true };
    for (const [name, project] of this.#toCache) this.#cache?.set(this.#cachePrefix + name, project);
    this.#pages = new Map();
    this.#toCache = [];
  }
}
