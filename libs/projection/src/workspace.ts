import { LRUCache } from "lru-cache";
import { Draft } from "./draft.js";
import type { LaneId, Store } from "./store.js";

const CACHE_CHARACTERS = 4_000_000;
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

  /** Runs `work` for each project until a run has missed nothing, and keeps that run's writes. */
  async run<Result>(
    projects: Iterable<string>,
    work: (draft: Draft, project: string) => Result,
  ): Promise<Map<string, Result>> {
    const results = new Map<string, Result>();
    let pending = [...projects];
    while (pending.length > 0) {
      const wanted: [string, string[]][] = [];
      for (const project of pending) {
        const draft = this.#draft(project);
        try {
          results.set(project, work(draft, project));
        } catch (error) {
          if (draft.missing.size === 0) throw error;
        }
        if (draft.missing.size > 0) wanted.push([project, [...draft.missing]]);
        else for (const [key, json] of draft.writes()) this.#write(project, key, json);
      }
      const loaded = await this.load(wanted);
      wanted.forEach(([project, keys], row) => {
        const entries = mapAt(this.#entries, project);
        for (const [column, key] of keys.entries()) entries.set(key, loaded[row]?.[column] ?? null);
      });
      pending = wanted.map(([project]) => project);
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
