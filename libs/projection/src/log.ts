import type { Codec, Topic } from "@afterloop/events";

/** `erasures` has one partition and holds no events. Until its first record it need not exist, and reads as empty. */
export type LogTopic = Topic | "erasures";

export interface NewRecord {
  topic: LogTopic;
  key: string;
  value: Buffer | null;
  /** By default, the key's own partition. */
  partition?: number;
}

export interface LogRecord {
  offset: number;
  key: string | null;
  value: Buffer | null;
  timestamp: number;
  /** Set if this stands for records that were too large to read. It says which, and why. */
  refusal?: string;
}

/** Every record of one partition with `from <= offset < to`. Offsets can have gaps. */
export interface Batch {
  partition: number;
  from: number;
  to: number;
  records: LogRecord[];
}

/** A partition holds the offsets `start <= offset < end`. */
export interface Extent {
  start: number;
  end: number;
}

/** The reader, not the log, knows where it stands. Calls for one partition never overlap, and both answer the offset wanted next. */
export interface LogReader {
  /** Asked before a partition is read, and again every few seconds. */
  position(partition: number): Promise<number>;
  /** The batch may start before or after the position last given. */
  receive(batch: Batch): Promise<number>;
}

export interface FollowOptions {
  signal: AbortSignal;
  /** Readers that name the same group share the partitions. */
  group: string;
}

/** The append-only truth. Failures reject with LOG_UNAVAILABLE or REGISTRY_UNAVAILABLE. */
export interface Log {
  readonly codec: Codec;
  /** Creates what other producers need before they can publish. Safe to repeat. */
  setUp(): Promise<void>;
  /** Resolves once the records are durable, in order within a key. After a rejection, some may be. */
  append(records: readonly NewRecord[]): Promise<void>;
  /** One entry per partition, as the log has them now. `end` stops short of a transaction that is still open. */
  extents(topic: LogTopic): Promise<Extent[]>;
  /**
   * The records from `from` on, up to about `maxBytes` (a megabyte by default), without waiting for more.
   * `to` passes `from` unless the log ends there, or before. Below the partition's start, the batch begins
   * at the start. Records whose schema id is `unwanted` may be left out, but never all. Calls may overlap.
   */
  read(
    topic: LogTopic,
    partition: number,
    from: number,
    maxBytes?: number,
    unwanted?: ReadonlySet<number>,
  ): Promise<Batch>;
  /** Resolves to what an operator should know of how the log is kept. Rejects if it cannot take or keep events. */
  inspect(): Promise<string[]>;
  /** In a log that can delete records: deletes these, and never gives their offsets to others. */
  remove?(topic: Topic, partition: number, offsets: readonly number[]): Promise<void>;
  /** In such a log: leaves none of the bytes that were deleted, the store's too, in any of its files. */
  compact?(): Promise<void>;
  partitionOf(key: string, partitions: number): number;
  /** Feeds the reader until the signal aborts. Rejects if the reader or the log fails. */
  follow(topic: Topic, reader: LogReader, options: FollowOptions): Promise<void>;
  close(): Promise<void>;
}
