import type { Kafka, Message, Producer } from "kafkajs";
import { partitionOf } from "./partitioner.js";

/** Under a broker's default limit of 1 MiB for one partition's batch. */
const BYTES_PER_REQUEST = 800_000;
const RECORD_OVERHEAD_BYTES = 30;

export interface Outgoing extends Message {
  topic: string;
  key: string;
  value: Buffer | null;
}

interface Waiting {
  records: Outgoing[];
  bytes: number;
  resolve(): void;
  reject(error: unknown): void;
}

/** Runs `work` with retries, under a deadline that started at `since`. */
type Attempt = (work: () => Promise<unknown>, since: number) => Promise<unknown>;

/**
 * Sends one request at a time, which keeps the order, and merges what arrives meanwhile. The producer
 * is not idempotent: a retry may write a record twice, and consumers count its id once.
 */
export class Writer {
  readonly #producer: Producer;
  readonly #attempt: Attempt;
  readonly #waiting: (Waiting & { since: number })[] = [];
  #draining = false;
  #connected = false;

  constructor(kafka: Kafka, attempt: Attempt) {
    this.#attempt = attempt;
    this.#producer = kafka.producer({
      allowAutoTopicCreation: false,
      createPartitioner:
        () =>
        ({ message, partitionMetadata }) =>
          message.partition ?? partitionOf(message.key as string, partitionMetadata.length),
    });
  }

  async write(records: Outgoing[]): Promise<void> {
    for (const request of splitBySize(records)) {
      await new Promise<void>((resolve, reject) => {
        this.#waiting.push({ ...request, resolve, reject, since: Date.now() });
        if (!this.#draining) void this.#drain();
      });
    }
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    for (let first = this.#waiting[0]; first; first = this.#waiting[0]) {
      let bytes = 0;
      const overflow = this.#waiting.findIndex((entry, index) => {
        bytes += entry.bytes;
        return index > 0 && bytes > BYTES_PER_REQUEST;
      });
      const merged = this.#waiting.splice(0, overflow === -1 ? this.#waiting.length : overflow);
      try {
        await this.#attempt(() => this.#send(merged.flatMap((entry) => entry.records)), first.since);
        for (const entry of merged) entry.resolve();
      } catch (error) {
        for (const entry of merged) entry.reject(error);
      }
    }
    this.#draining = false;
  }

  async #send(records: Outgoing[]): Promise<void> {
    const topics = new Set(records.map((record) => record.topic));
    const topicMessages = [...topics].map((topic) => ({
      topic,
      messages: records.filter((record) => record.topic === topic),
    }));
    try {
      if (!this.#connected) await this.#producer.connect();
      this.#connected = true;
      await this.#producer.sendBatch({ acks: -1, topicMessages });
    } catch (error) {
      this.#connected = false;
      throw error;
    }
  }
}

function splitBySize(records: Outgoing[]): { records: Outgoing[]; bytes: number }[] {
  const requests: { records: Outgoing[]; bytes: number }[] = [];
  for (const record of records) {
    const bytes = RECORD_OVERHEAD_BYTES + Buffer.byteLength(record.key) + (record.value?.length ?? 0);
    const last = requests.at(-1);
    if (last && last.bytes + bytes <= BYTES_PER_REQUEST) {
      last.records.push(record);
      last.bytes += bytes;
    } else {
      requests.push({ records: [record], bytes });
    }
  }
  return requests;
}
