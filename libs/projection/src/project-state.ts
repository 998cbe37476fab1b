import { advance, type Clock, type Written } from "./clock.js";
import type { Key, State } from "./contract.js";
import { checksumOf, type Entry, Page } from "./page.js";
import type { Doubt } from "./redating.js";

/** The page that says which others there are. */
export const CONTENTS_PAGE = "";

const ENTRIES_PER_PAGE = 16;
/** Expiry is rounded up to this share of a lifetime, so that entries leave in a few sweeps and not one by one. */
const SWEEPS_PER_LIFETIME = 16;

/** Begins the keys of the entries that the engine keeps during a doubt. */
const OWN = "~";
/** Begins the key of an entry's copy from before the doubt. The copy is null if there was no such entry. */
const BEFORE = `${OWN}before:`;

interface Contents {
  time: Clock;
  doubt?: Doubt;
  /** Pages are numbered below this. Some numbers may be free. */
  pages: number;
  /** The page that takes new entries. */
  filling?: number;
}

function contentsOf(page: Buffer | null): Contents {
  // The page is empty in a generation that SQLite migrated from its first format.
  return { time: { time: 0, present: 0 }, pages: 0, ...JSON.parse(page?.toString() || "{}") };
}

/**
 * One projection's state for one project. Entries that begin together share a page, since they also change
 * and leave together: a commit writes a few recent pages, and old ones stay packed.
 */
export class ProjectState implements State {
  /** The views to render again. */
  readonly touched = new Set<string>();
  readonly #contents: Contents;
  readonly #pages: (Page | undefined)[];
  readonly #packed = new Map<number, Page[]>();
  readonly #unpacked = new Map<string, { page: Page; entry: Entry }>();
  readonly #changed = new Set<Page>();
  #earliest = Number.POSITIVE_INFINITY;
  #hasMoved = false;
  #lifetimesStart = 0;
  /** True while an event is folded during a doubt. */
  #savesEntries = false;

  static pagesListedIn(contents: Buffer | null): string[] {
    return Array.from({ length: contentsOf(contents).pages }, (_, name) => String(name));
  }

  constructor(contents: Buffer | null, pages: (Buffer | null)[]) {
    this.#contents = contentsOf(contents);
    this.#pages = pages.map((packed, name) => (packed ? new Page(name, packed) : undefined));
    for (const page of this.#pages) {
      if (!page) continue;
      this.#earliest = Math.min(this.#earliest, page.earliest);
      for (const checksum of page.checksums())
        this.#packed.set(checksum, [...(this.#packed.get(checksum) ?? []), page]);
    }
  }

  get clock(): number {
    return this.#contents.time.time;
  }

  get time(): Clock {
    return this.#contents.time;
  }

  get doubt(): Doubt | undefined {
    return this.#contents.doubt;
  }

  set doubt(doubt: Doubt | undefined) {
    this.#contents.doubt = doubt;
  }

  get size(): number {
    return this.#pages.reduce((sum, page) => sum + (page?.size ?? 0), 1000);
  }

  get<Value>(key: Key<Value>): Value | undefined {
    // The caller may change the value in place.
    if (this.#savesEntries) this.#save(key);
    return this.#find(key)?.entry[1] as Value | undefined;
  }

  set<Value>(key: Key<Value>, value: Value, lifetimeMs?: number): void {
    if (this.#savesEntries) this.#save(key);
    if (lifetimeMs === undefined) {
      this.#put(key, value);
      return;
    }
    const step = Math.ceil(lifetimeMs / SWEEPS_PER_LIFETIME);
    this.#put(key, value, Math.ceil((this.#lifetimesStart + lifetimeMs) / step) * step);
  }

  delete(key: Key<unknown>): void {
    if (this.#savesEntries) this.#save(key);
    const found = this.#find(key);
    if (!found) return;
    const { page, entry } = found;
    page.entries.splice(page.entries.indexOf(entry), 1);
    this.#unpacked.delete(key);
    this.#changed.add(page);
    if (page.entries.length > 0) return;
    this.#pages[page.name] = undefined;
    if (this.#contents.filling === page.name) this.#contents.filling = undefined;
  }

  touch(view: string): void {
    this.touched.add(view);
  }

  keys(): string[] {
    return this.#pages.flatMap((page) => (page ? this.#unpack(page).map(([key]) => key) : []));
  }

  /** Call it before each event. */
  advanceTo(written: Written): void {
    this.#hasMoved = true;
    this.#savesEntries = this.doubt !== undefined;
    advance(this.time, written);
    // What is set during a jump must not leave at the moment when the jump is believed.
    this.#lifetimesStart = Math.max(this.clock, Math.min(written.event.time, written.writtenAt));
  }

  /** With `undo`, the clock and every entry go back to what they were before the doubt. Gives the keys of those entries. */
  endDoubt({ undo }: { undo: boolean }): string[] {
    const undone: string[] = [];
    if (undo && this.doubt) this.#contents.time = this.doubt.before;
    this.doubt = undefined;
    for (const own of this.keys().filter((key) => key.startsWith(OWN))) {
      if (undo && own.startsWith(BEFORE)) {
        const [key, saved] = [own.slice(BEFORE.length), this.get<Entry | null>(own)];
        if (saved) this.#put(...saved);
        else this.delete(key);
        undone.push(key);
      }
      this.delete(own);
    }
    return undone;
  }

  /** Call it after each event, which may have renewed an entry. Gives the keys of those that have left, if any. */
  sweep(): string[] | undefined {
    const expired = this.clock > this.#earliest ? this.#deleteExpired() : undefined;
    this.#savesEntries = false;
    return expired;
  }

  #deleteExpired(): string[] {
    const time = this.clock;
    const expired: string[] = [];
    this.#earliest = Number.POSITIVE_INFINITY;
    for (const page of this.#pages) {
      if (page && page.earliest < time) {
        page.earliest = Number.POSITIVE_INFINITY;
        for (const [key, , expires = Number.POSITIVE_INFINITY] of this.#unpack(page)) {
          if (expires < time) expired.push(key);
          else page.earliest = Math.min(page.earliest, expires);
        }
      }
      this.#earliest = Math.min(this.#earliest, page?.earliest ?? this.#earliest);
    }
    for (const key of expired) this.delete(key);
    return expired;
  }

  /** The pages that have changed since the last call. */
  takeChanges(): Map<string, Buffer | null> {
    const changes = new Map<string, Buffer | null>();
    if (this.#hasMoved) changes.set(CONTENTS_PAGE, Buffer.from(JSON.stringify(this.#contents)));
    // A page that has taken the number of an emptied one comes later, and so wins.
    for (const page of this.#changed) changes.set(String(page.name), page.pack());
    this.#changed.clear();
    this.#hasMoved = false;
    return changes;
  }

  #put(key: string, value: unknown, expires?: number): void {
    const { page, entry } = this.#find(key) ?? this.#add(key);
    entry[1] = value;
    this.#changed.add(page);
    if (expires === undefined) {
      if (entry.length > 2) entry.pop();
      return;
    }
    entry[2] = expires;
    page.earliest = Math.min(page.earliest, expires);
    this.#earliest = Math.min(this.#earliest, expires);
  }

  #save(key: string): void {
    if (!this.#find(BEFORE + key)) this.#put(BEFORE + key, structuredClone(this.#find(key)?.entry ?? null));
  }

  #find(key: string): { page: Page; entry: Entry } | undefined {
    const found = this.#unpacked.get(key);
    if (found || this.#packed.size === 0) return found;
    for (const page of this.#packed.get(checksumOf(key)) ?? []) this.#unpack(page);
    return this.#unpacked.get(key);
  }

  #unpack(page: Page): Entry[] {
    if (page.isPacked) for (const entry of page.entries) this.#unpacked.set(entry[0], { page, entry });
    return page.entries;
  }

  /** An entry with no id changes with most events, so it has a page to itself. */
  #add(key: string): { page: Page; entry: Entry } {
    const shares = key.includes(":");
    let page = shares ? this.#pages[this.#contents.filling ?? -1] : undefined;
    if (!page || this.#unpack(page).length >= ENTRIES_PER_PAGE) {
      const free = this.#pages.indexOf(undefined);
      page = new Page(free === -1 ? this.#contents.pages++ : free);
      this.#pages[page.name] = page;
      if (shares) this.#contents.filling = page.name;
    }
    const added = { page, entry: [key, null] as Entry };
    page.entries.push(added.entry);
    this.#unpacked.set(key, added);
    return added;
  }
}
