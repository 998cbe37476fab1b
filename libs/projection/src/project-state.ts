import type { Key, State } from "./contract.js";
import { checksumOf, type Entry, Page } from "./page.js";

/** The page that says which others there are. */
export const CONTENTS_PAGE = "";

const ENTRIES_PER_PAGE = 16;
/** Expiry is rounded up to this share of a lifetime, so that entries leave in a few sweeps and not one by one. */
const SWEEPS_PER_LIFETIME = 16;

interface Contents {
  clock: number;
  /** Pages are numbered below this. Some numbers may be free. */
  pages: number;
  /** The page that takes new entries. */
  filling?: number;
}

function contentsOf(page: Buffer | null): Contents {
  return page ? JSON.parse(page.toString()) : { clock: 0, pages: 0 };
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
    return this.#contents.clock;
  }

  get size(): number {
    return this.#pages.reduce((sum, page) => sum + (page?.size ?? 0), 1000);
  }

  get<Value>(key: Key<Value>): Value | undefined {
    return this.#find(key)?.entry[1] as Value | undefined;
  }

  set<Value>(key: Key<Value>, value: Value, lifetimeMs?: number): void {
    const { page, entry } = this.#find(key) ?? this.#add(key);
    entry[1] = value;
    this.#changed.add(page);
    if (lifetimeMs === undefined) {
      if (entry.length > 2) entry.pop();
      return;
    }
    const step = Math.ceil(lifetimeMs / SWEEPS_PER_LIFETIME);
    const expires = Math.ceil((this.clock + lifetimeMs) / step) * step;
    entry[2] = expires;
    page.earliest = Math.min(page.earliest, expires);
    this.#earliest = Math.min(this.#earliest, expires);
  }

  delete(key: Key<unknown>): void {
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
  advanceTo(time: number): void {
    this.#hasMoved = true;
    this.#contents.clock = Math.max(time, this.clock);
  }

  /** Call it after each event, which may have renewed an entry. Gives the keys of those that have left, if any. */
  sweep(): string[] | undefined {
    const time = this.clock;
    if (time <= this.#earliest) return undefined;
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
