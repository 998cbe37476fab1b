import { type Batch, type LogReader, type LogRecord, withDeadline } from "@afterloop/projection";
import type { Consumer, Batch as KafkaBatch, KafkaMessage } from "kafkajs";
import { type Envelope, recordsIn } from "./record-batch.js";

const POSITION_CHECK_MS = 3000;
const HEARTBEAT_MS = 1000;
/** One folds while the other waits for the store. More are no faster, and each holds a decoded batch. */
const CONCURRENT_PARTITIONS = 2;
const LEAVE_TIMEOUT_MS = 3000;

interface Options {
  topic: string;
  signal: AbortSignal;
  /** Whether to copy positions to the group, where lag monitors look. They are never read back as truth. */
  reportsOffsets: boolean;
}

/**
 * Drives a reader from a kafkajs consumer, once. A seek races the fetch in flight, so no batch is
 * trusted to start where it should: the reader says after each one where to go on from.
 */
export class Follower {
  readonly #consumer: Consumer;
  readonly #reader: LogReader;
  readonly #options: Options;
  /** For each assigned partition, where the next fetch starts, once that is known. */
  #cursors = new Map<number, number | undefined>();
  #reported = "";
  /** Each partition's latest work. */
  readonly #turns = new Map<number, Promise<unknown>>();
  #checking = false;
  #stopped = false;
  #fail: (error: unknown) => void = () => {};

  constructor(consumer: Consumer, reader: LogReader, options: Options) {
    this.#consumer = consumer;
    this.#reader = reader;
    this.#options = options;
  }

  async run(): Promise<void> {
    const { signal } = this.#options;
    if (signal.aborted) return;
    const timer = setInterval(() => this.#checkPositions(), POSITION_CHECK_MS);
    let stop = (): void => {};
    try {
      await new Promise<void>((resolve, reject) => {
        stop = resolve;
        this.#fail = reject;
        signal.addEventListener("abort", stop);
        this.#start().catch(reject);
      });
    } finally {
      this.#stopped = true;
      clearInterval(timer);
      signal.removeEventListener("abort", stop);
      await withDeadline(
        Promise.all(this.#turns.values()).then(() => this.#consumer.disconnect()),
        LEAVE_TIMEOUT_MS,
        () => {},
      ).catch(() => {});
    }
  }

  async #start(): Promise<void> {
    const consumer = this.#consumer;
    const { topic } = this.#options;
    consumer.on(consumer.events.CRASH, ({ payload }) => this.#fail(payload.error));
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      this.#cursors = new Map(
        (payload.memberAssignment[topic] ?? []).map((partition) => [partition, undefined]),
      );
      this.#checkPositions();
    });
    // A batch of nothing but transaction markers never reaches eachBatch, yet the reader must pass it.
    consumer.on(
      consumer.events.END_BATCH_PROCESS,
      ({ payload: { batchSize, partition, firstOffset, lastOffset } }) => {
        if (batchSize > 0) return;
        void this.#deliver({
          partition,
          from: Number(firstOffset ?? lastOffset),
          to: Number(lastOffset) + 1,
          records: [],
        });
      },
    );
    await consumer.connect();
    await consumer.subscribe({ topics: [topic], fromBeginning: true });
    if (this.#stopped) return;
    await consumer.run({
      autoCommit: false,
      partitionsConsumedConcurrently: CONCURRENT_PARTITIONS,
      eachBatch: async ({ batch, heartbeat }) => {
        // kafkajs has no background heartbeat. It meets any error again in its own, after the batch.
        const timer = setInterval(() => heartbeat().catch(() => {}), HEARTBEAT_MS);
        await this.#deliver(toBatch(batch));
        clearInterval(timer);
      },
    });
  }

  #deliver(batch: Batch): Promise<void> {
    return this.#inTurn(batch.partition, async () => {
      this.#cursors.set(batch.partition, batch.to);
      this.#moveTo(batch.partition, await this.#reader.receive(batch));
    });
  }

  /** Without this, a quiet partition would never notice that its state was reset or lost. */
  #checkPositions(): void {
    if (this.#checking) return;
    this.#checking = true;
    const checks = [...this.#cursors.keys()].map((partition) =>
      this.#inTurn(partition, async () => this.#moveTo(partition, await this.#reader.position(partition))),
    );
    void Promise.all(checks).then(() => {
      this.#checking = false;
      if (this.#options.reportsOffsets) this.#reportOffsets();
    });
  }

  #moveTo(partition: number, offset: number): void {
    if (this.#stopped || !this.#cursors.has(partition) || this.#cursors.get(partition) === offset) return;
    this.#cursors.set(partition, offset);
    this.#consumer.seek({ topic: this.#options.topic, partition, offset: String(offset) });
  }

  #reportOffsets(): void {
    const offsets = [...this.#cursors].flatMap(([partition, offset]) =>
      offset === undefined ? [] : [{ topic: this.#options.topic, partition, offset: String(offset) }],
    );
    const summary = JSON.stringify(offsets);
    if (this.#stopped || offsets.length === 0 || summary === this.#reported) return;
    this.#reported = summary;
    this.#consumer.commitOffsets(offsets).catch(() => {
      this.#reported = "";
    });
  }

  /** Never rejects: a failure ends the run instead. */
  #inTurn(partition: number, work: () => Promise<void>): Promise<void> {
    const turn = (this.#turns.get(partition) ?? Promise.resolve())
      .then(() => (this.#stopped ? undefined : work()))
      .catch((error) => {
        this.#stopped = true;
        this.#fail(error);
      });
    this.#turns.set(partition, turn);
    return turn;
  }
}

function toBatch(batch: KafkaBatch): Batch {
  // Not in kafkajs's types. The first record's offset would make every gap look like a missed seek.
  const from = Number((batch as KafkaBatch & { fetchedOffset: string }).fetchedOffset);
  const records: LogRecord[] = [];
  for (const message of batch.messages as (KafkaMessage | Envelope)[]) {
    if ("body" in message) {
      recordsIn(message, from, records);
    } else {
      const { offset, key, value, timestamp } = message;
      records.push({
        offset: Number(offset),
        key: key?.toString() ?? null,
        value,
        timestamp: Number(timestamp),
      });
    }
  }
  return { partition: batch.partition, from, to: Number(batch.lastOffset()) + 1, records };
}
