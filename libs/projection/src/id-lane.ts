import { EVENT_TYPES, type EventType, type Topic } from "@afterloop/events";
import { findOrphans } from "./anchors.js";
import { type Recipe, recipeOf } from "./contract.js";
import type { Decoded } from "./decode.js";
import { countErasures, readErasures } from "./erasures.js";
import { hashOf, type IdHash, IdSet, SPLITS_PAGE } from "./id-set.js";
import { Fenced, Lane } from "./lane.js";
import type { Batch } from "./log.js";
import type { Ports } from "./ports.js";
import { furthest } from "./served.js";
import { identityOf, type StoredLane } from "./store.js";

/** Repeats are filed under a name that no project can have, as three bytes each: the offset within the page, and an earlier type. */
const REPEATS = "";
const OFFSETS_PER_PAGE = 2048;

const TYPE_NUMBERS = new Map(EVENT_TYPES.map((type, number) => [type, number]));

type Entry = Decoded["events"][number];
/** By offset, the types that a record's id had come with before it. */
type Repeats = Map<number, number[]>;

export function idLaneName(topic: Topic): string {
  return `ids.${topic}`;
}

export function idRecipe(topic: Topic, types: readonly EventType[]): Recipe {
  const settings = EVENT_TYPES.filter((type) => types.includes(type));
  return recipeOf({ name: idLaneName(topic), version: [1], settings });
}

/** The types whose ids the lane remembers. */
export function typesOf(lane: StoredLane): EventType[] {
  return lane.checkpoint.settings as EventType[];
}

/**
 * Remembers a partition's ids once for all its projections. It also notes which records were repeats, so a
 * projection that is behind it gets the same answers. They depend on the log alone, and so it need not
 * commit together with any projection.
 */
export class IdLane extends Lane<IdSet> {
  readonly #repeats = new Map<number, Repeats>();
  /** The pages of repeats that are yet to be written. */
  readonly #changed = new Set<number>();

  /** Sets `earlier` on each repeated event. False if the lane has turned out to stand elsewhere. */
  async mark(batch: Batch, byProject: Map<string, Entry[]>): Promise<boolean> {
    try {
      await this.#mark(batch, byProject);
      return true;
    } catch (error) {
      await this.#giveWay(error);
      return false;
    }
  }

  async commit(): Promise<void> {
    if (this.offset === this.stored.checkpoint.offset) return;
    const pages = [...this.#changed].map((page) => [String(page), pack(this.#repeats.get(page))] as const);
    this.#changed.clear();
    const change = pages.length > 0 ? { pages: new Map([[REPEATS, new Map(pages)]]) } : {};
    await this.save(change).catch((error) => this.#giveWay(error));
  }

  override rewind(stored = this.stored): void {
    if (stored.stamp !== this.stored.stamp || this.#changed.size > 0) this.#repeats.clear();
    this.#changed.clear();
    super.rewind(stored);
  }

  /** Several passes share this lane as a matter of course, so losing a race costs only its own work. */
  async #giveWay(error: unknown): Promise<void> {
    if (!(error instanceof Fenced)) throw error;
    const { name, partition } = this.stored;
    const lanes = await this.ports.store.lanes([name], partition);
    const same = lanes.find((lane) => identityOf(lane) === identityOf(this.stored));
    if (!same) throw error;
    this.rewind(same);
  }

  async #mark(batch: Batch, byProject: Map<string, Entry[]>): Promise<void> {
    const fresh = new Map<string, { entries: Entry[]; ids: IdHash[] }>();
    for (const [project, all] of byProject) {
      const entries = all.filter(({ offset }) => offset >= this.offset);
      if (entries.length > 0)
        fresh.set(project, { entries, ids: entries.map(({ event }) => hashOf(event.id)) });
    }
    await this.#loadRepeats(batch);
    await this.#loadIds(fresh);

    for (const [project, { entries, ids }] of fresh) {
      const known = this.inHand.get(project) as IdSet;
      entries.forEach(({ event, offset }, index) => {
        const earlier = known.add(ids[index] as IdHash, TYPE_NUMBERS.get(event.type) as number);
        if (!earlier) return;
        this.#repeats.get(pageOf(offset))?.set(offset, earlier);
        this.#changed.add(pageOf(offset));
      });
    }
    for (const entries of byProject.values()) {
      for (const entry of entries) {
        const earlier = this.#repeats.get(pageOf(entry.offset))?.get(entry.offset);
        if (earlier) entry.earlier = earlier.map((type) => EVENT_TYPES[type] as EventType);
      }
    }
  }

  async #loadIds(fresh: Map<string, { ids: IdHash[] }>): Promise<void> {
    const cold = this.take(fresh.keys());
    const splits = await this.load(cold.map((project) => [project, [SPLITS_PAGE]]));
    cold.forEach((project, row) => void this.inHand.set(project, new IdSet(splits[row]?.[0] ?? null)));
    const wanted = [...fresh].map(([project, { ids }]): [string, string[]] => [
      project,
      (this.inHand.get(project) as IdSet).pagesFor(ids),
    ]);
    const shards = await this.load(wanted);
    wanted.forEach(([project, pages], row) => {
      pages.forEach(
        (page, column) => void this.inHand.get(project)?.fill(page, shards[row]?.[column] ?? null),
      );
    });
  }

  /** What is written of an offset never changes, so any later stamp of this lane will do. */
  async #loadRepeats({ from, records }: Batch): Promise<void> {
    for (const page of this.#repeats.keys())
      if (page < pageOf(from) && !this.#changed.has(page)) this.#repeats.delete(page);
    const missing: number[] = [];
    for (let page = pageOf(records[0]?.offset ?? 0); page <= pageOf(records.at(-1)?.offset ?? -1); page++) {
      if (this.#repeats.has(page)) continue;
      if (page * OFFSETS_PER_PAGE < this.stored.checkpoint.offset) missing.push(page);
      else this.#repeats.set(page, new Map());
    }
    const [loaded = []] = await this.load([[REPEATS, missing.map(String)]], identityOf(this.stored));
    missing.forEach((page, index) => void this.#repeats.set(page, unpack(page, loaded[index] ?? null)));
  }
}

function pageOf(offset: number): number {
  return Math.floor(offset / OFFSETS_PER_PAGE);
}

function pack(repeats: Repeats = new Map()): Buffer {
  return Buffer.from(
    [...repeats].flatMap(([offset, types]) =>
      types.flatMap((type) => [offset % 256, (offset % OFFSETS_PER_PAGE) >> 8, type]),
    ),
  );
}

function unpack(page: number, bytes: Buffer | null): Repeats {
  const repeats: Repeats = new Map();
  for (let at = 0; bytes && at < bytes.length; at += 3) {
    const offset = page * OFFSETS_PER_PAGE + bytes.readUInt16LE(at);
    repeats.set(offset, [...(repeats.get(offset) ?? []), bytes.readUInt8(at + 2)]);
  }
  return repeats;
}

/**
 * Those of the ids that an id lane has seen in the project, and that the log still holds: a lane that is
 * behind an erasure, or is another log's, knows none. It reads only the pages that would hold them.
 */
export async function foldedIds(
  { log, store }: Ports,
  topic: Topic,
  project: string,
  ids: string[],
): Promise<string[]> {
  const name = idLaneName(topic);
  const extents = await log.extents(topic);
  const partition = log.partitionOf(project, extents.length);
  const erasures = countErasures(await readErasures(log), topic, partition);
  const lane = furthest(
    (await store.lanes([name], partition)).filter(
      ({ checkpoint }) => checkpoint.logic === idRecipe(topic, []).logic && checkpoint.erasures === erasures,
    ),
  );
  const extent = extents[partition];
  if (!lane || !extent || (await findOrphans(log, topic, extent, [lane])).length > 0) return [];
  const load = async (pages: string[]): Promise<(Buffer | null)[]> =>
    (await store.load(lane, identityOf(lane), [[project, pages]]))?.[0] ?? [];
  const known = new IdSet((await load([SPLITS_PAGE]))[0] ?? null);
  const hashes = ids.map(hashOf);
  const pages = known.pagesFor(hashes);
  const shards = await load(pages);
  pages.forEach((page, index) => void known.fill(page, shards[index] ?? null));
  // This copy is never written, so adding to it is only a way to ask.
  return ids.filter((_, index) => known.add(hashes[index] as IdHash, 0) !== undefined);
}
