import type { Change, Checkpoint, LaneId, Store, ViewId } from "../store.js";

interface LaneData {
  checkpoint?: Checkpoint;
  state: Map<string, string>;
  views: Map<string, ViewId>;
  deadLetters: Map<number, string>;
}

/** No project name holds a brace. */
function within(project: string, name: string): string {
  return `{${project}}:${name}`;
}

function put<Key>(map: Map<Key, string>, key: Key, value: string | null): void {
  if (value === null) map.delete(key);
  else map.set(key, value);
}

export class MemoryStore implements Store {
  /** Every view's JSON, by `{project}:view`. */
  readonly contents = new Map<string, string>();
  readonly #lanes = new Map<string, LaneData>();

  async checkpoint(lane: LaneId): Promise<Checkpoint | undefined> {
    return this.#lane(lane).checkpoint;
  }

  async load(
    lane: LaneId,
    stamp: string,
    keys: [string, string[]][],
  ): Promise<(string | null)[][] | undefined> {
    const { checkpoint, state } = this.#lane(lane);
    if (checkpoint?.stamp !== stamp) return undefined;
    return keys.map(([project, wanted]) => wanted.map((key) => state.get(within(project, key)) ?? null));
  }

  async commit(lane: LaneId, stamp: string | undefined, change: Change): Promise<boolean> {
    const data = this.#lane(lane);
    if (data.checkpoint?.stamp !== stamp) return false;
    data.checkpoint = change.checkpoint;
    if (change.clear) {
      data.state.clear();
      data.deadLetters.clear();
    }
    for (const [project, entries] of change.state ?? []) {
      for (const [key, value] of entries) put(data.state, within(project, key), value);
    }
    for (const { project, view, json } of change.views ?? []) {
      const name = within(project, view);
      if (json === null) data.views.delete(name);
      else data.views.set(name, { project, view });
      if (json !== undefined) put(this.contents, name, json);
    }
    for (const { project, view } of change.unlisted ?? []) {
      if (!this.contents.has(within(project, view))) data.views.delete(within(project, view));
    }
    for (const [offset, letter] of change.deadLetters ?? []) put(data.deadLetters, offset, letter);
    return true;
  }

  async views(lane: LaneId): Promise<ViewId[]> {
    return [...this.#lane(lane).views.values()];
  }

  async projects(lane: LaneId): Promise<string[]> {
    return [...new Set((await this.views(lane)).map(({ project }) => project))];
  }

  async deadLetters(lane: LaneId, limit: number): Promise<{ count: number; letters: string[] }> {
    const letters = [...this.#lane(lane).deadLetters].sort(([a], [b]) => a - b).map(([, letter]) => letter);
    return { count: letters.length, letters: letters.slice(0, limit) };
  }

  async view(project: string, view: string): Promise<string | undefined> {
    return this.contents.get(within(project, view));
  }

  async close(): Promise<void> {}

  #lane({ projection, partition }: LaneId): LaneData {
    const name = `${projection}:${partition}`;
    const data = this.#lanes.get(name) ?? { state: new Map(), views: new Map(), deadLetters: new Map() };
    this.#lanes.set(name, data);
    return data;
  }
}
