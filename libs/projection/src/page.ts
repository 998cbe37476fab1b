import { crc32 } from "node:zlib";
import { compressSync, uncompressSync } from "lz4-napi";

/** Byte positions in a stored page. After the checksum of each key come the entries, as compressed JSON. */
const AT = { earliest: 0, count: 8, checksums: 9 };
/** Parsed JSON takes about this many times its length. */
const PARSED_GROWTH = 3;
/** No byte of an LZ4 block stands for more than this many. */
const LZ4_MAX_RATIO = 255;

export type Entry = [key: string, value: unknown, expires?: number];

/** A few entries that are stored together. It is unpacked only when one of them is needed. */
export class Page {
  readonly name: number;
  /** No entry expires before this. */
  earliest = Number.POSITIVE_INFINITY;
  /** About how much memory it holds. */
  size = 0;
  #packed: Buffer | undefined;
  #entries: Entry[] = [];

  constructor(name: number, packed?: Buffer) {
    this.name = name;
    this.#packed = packed;
    if (!packed) return;
    this.earliest = packed.readDoubleLE(AT.earliest);
    this.size = packed.length;
  }

  get isPacked(): boolean {
    return this.#packed !== undefined;
  }

  /** Of the keys in a page that is still packed. */
  checksums(): number[] {
    const packed = this.#packed as Buffer;
    return Array.from(
      { length: packed.readUInt8(AT.count) },
      (_, index) => packed.readInt32LE(AT.checksums + 4 * index) >> 1,
    );
  }

  get entries(): Entry[] {
    if (this.#packed) {
      const body = this.#packed.subarray(AT.checksums + 4 * this.#packed.readUInt8(AT.count));
      // It begins with its unpacked size, which the library reserves unchecked.
      if (body.readUInt32LE() > LZ4_MAX_RATIO * body.length)
        throw new Error("a stored page is damaged; run `afterloop replay`");
      const json = uncompressSync(body);
      this.#entries = JSON.parse(json.toString());
      this.#packed = undefined;
      this.size = PARSED_GROWTH * json.length;
    }
    return this.#entries;
  }

  /** Null if it is empty. */
  pack(): Buffer | null {
    const { entries } = this;
    if (entries.length === 0) return null;
    const json = JSON.stringify(entries);
    const body = compressSync(json);
    const packed = Buffer.allocUnsafe(AT.checksums + 4 * entries.length + body.length);
    packed.writeDoubleLE(this.earliest, AT.earliest);
    packed.writeUInt8(entries.length, AT.count);
    entries.forEach(([key], index) => void packed.writeUInt32LE(crc32(key), AT.checksums + 4 * index));
    body.copy(packed, packed.length - body.length);
    this.size = PARSED_GROWTH * json.length;
    return packed;
  }
}

/** As `Page.checksums` gives it: 31 bits, which V8 holds without an allocation. */
export function checksumOf(key: string): number {
  return crc32(key) >> 1;
}
