import { Codec, digest, type Topic } from "@afterloop/events";
import type { Extent, FollowOptions, Log, LogReader, LogRecord, NewRecord } from "../log.js";

/** A log of real Avro bytes in several partitions, with a manual clock. */
export class MemoryLog implements Log {
  now = Date.parse("2026-11-01T00:00:00Z");
  readonly codec: Codec;
  readonly #partitions: number;
  readonly #topics = new Map<Topic, LogRecord[][]>();

  constructor(partitions = 3) {
    const schemas: unknown[] = [];
    this.#partitions = partitions;
    this.codec = new Codec({
      idOf: async (_, schema) => schemas.push(schema),
      schemaOf: async (id) => schemas[id - 1],
    });
  }

  async setUp(): Promise<void> {}

  async append(records: readonly NewRecord[]): Promise<void> {
    for (const { topic, key, value, partition = this.partitionOf(key, this.#partitions) } of records) {
      const held = this.#topic(topic)[partition] ?? [];
      held.push({ offset: held.length, key, value, timestamp: this.now });
    }
  }

  async extents(topic: Topic): Promise<Extent[]> {
    return this.#topic(topic).map(({ length }) => ({ start: 0, end: length }));
  }

  partitionOf(key: string, partitions: number): number {
    return Number.parseInt(digest(key, 6), 16) % partitions;
  }

  async follow(topic: Topic, reader: LogReader, { signal }: FollowOptions): Promise<void> {
    while (!signal.aborted) {
      for (const [partition, records] of this.#topic(topic).entries()) {
        const from = await reader.position(partition);
        if (from < records.length)
          await reader.receive({ partition, from, to: records.length, records: records.slice(from) });
      }
      if (!signal.aborted) await new Promise(setImmediate);
    }
  }

  async close(): Promise<void> {}

  #topic(topic: Topic): LogRecord[][] {
    const partitions = this.#topics.get(topic) ?? Array.from({ length: this.#partitions }, () => []);
    this.#topics.set(topic, partitions);
    return partitions;
  }
}
