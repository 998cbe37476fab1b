import { LRUCache } from "lru-cache";
import { Draft } from "./draft.js";
import type { LaneId, Store } from "./store.js";

const CACHE_CHARACTERS = 2_000_000;
const ENTRY_OVERHEAD = 100;

/** Entries known to match the lane's current stamp. The empty string stands for one that does not exist. */
export type StateCache = LRUCache<string, string>;

export function createStateCache(): StateCache {
  return new LRUCache({
    maxSize: CACHE_CHARACTERS,
    sizeCalculation: (json, key) => json.length + key.length + ENTRY_OVERHEAD,
  });
}

/** Another writer moved the lane on, so the work in hand is void. */
export class Fenced extends Error {}

/**
 * The state that one commit reads and writes. It lets a synchronous fold use an asynchronous store:
 * run, load all that the run missed in one round trip for every project, and run again.
 */
export class Workspace {
  readonly writes = new Map<string, Map<string, string | null>>();
  readonly #entries = new Map<string, Map<string, string | null>>();
  readonly #store: Store;
  readonly #lane: LaneId;
  readonly #stamp: string;
  readonly #cache: StateCache;

  constructor(store: Store, lane: LaneId, stamp: string, cache: StateCache) {
    this.#store = store;
    this.#lane = lane;
    this.#stamp = stamp;
    this.#cache = cache;
  }

  /** Runs `work` for each project until a run has read nothing wrongly, and keeps that run's writes. */
  async run<Result>(
    projects: Iterable<string>,
    work: (draft: Draft, project: string) => Result,
  ): Promise<Map<string, Result>> {
    const results = new Map<string, Result>();
    for (let pending = [...projects]; pending.length > 0; ) {
      const attempts = pending.map((project) => {
        const draft = this.#draft(project);
        try {
          results.set(project, work(draft, project));
          return { project, draft, threw: false };
        } catch (error) {
          if (draft.missing.size === 0) throw error;
          return { project, draft, threw: true };
        }
      });
      const unsure = attempts.filter(({ draft }) => draft.missing.size > 0);
      const loaded = await this.load(unsure.map(({ project, draft }) => [project, [...draft.missing]]));
      // An entry that was not loaded read as absent. For a new run or session, that was right.
      const wrong = unsure.filter(({ threw }, row) => threw || loaded[row]?.some((json) => json !== null));
      unsure.forEach(({ project, draft }, row) => {
        const entries = mapAt(this.#entries, project);
        [...draft.missing].forEach((key, column) => void entries.set(key, loaded[row]?.[column] ?? null));
      });
      pending = wrong.map(({ project }) => project);
      const redone = new Set(pending);
      for (const { project, draft } of attempts) {
        if (!redone.has(project)) for (const [key, json] of draft.writes()) this.#write(project, key, json);
      }
    }
    return results;
  }

  /** Reads past the cache. */
  async load(keys: [project: string, keys: string[]][]): Promise<(string | null)[][]> {
    if (keys.length === 0) return [];
    const loaded = await this.#store.load(this.#lane, this.#stamp, keys);
    if (!loaded) throw new Fenced();
    return loaded;
  }

  /** Writes past the cache. */
  put(project: string, key: string, value: string | null): void {
    mapAt(this.writes, project).set(key, value);
  }

  /** Call once the writes are committed. */
  fillCache(): void {
    for (const [project, entries] of this.#entries) {
      for (const [key, json] of entries) this.#cache.set(`${project}}${key}`, json ?? "");
    }
  }

  #draft(project: string): Draft {
    const entries = mapAt(this.#entries, project);
    return new Draft((key) => (entries.has(key) ? entries.get(key) : this.#cache.get(`${project}}${key}`)));
  }

  #write(project: string, key: string, json: string | null): void {
    mapAt(this.#entries, project).set(key, json);
    this.put(project, key, json);
  }
}

function mapAt<Value>(maps: Map<string, Map<string, Value>>, project: string): Map<string, Value> {
  let map = maps.get(project);
  if (!map) {
    map = new Map();
    maps.set(project, map);
  }
  return map;
}
