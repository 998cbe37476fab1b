import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { AfterloopError, Codec, EVENT_TYPES, messageOf, TOPICS, type Topic } from "@afterloop/events";
import {
  type Extent,
  type FollowOptions,
  type Log,
  type Logger,
  type LogReader,
  type NewRecord,
  withDeadline,
} from "@afterloop/projection";
import type { Admin } from "kafkajs";
import { type Client, createClient } from "./client.js";
import { registerDecompressors } from "./compression.js";
import { Follower } from "./follower.js";
import { partitionOf } from "./partitioner.js";
import { ConfluentRegistry } from "./registry.js";
import type { KafkaLogSettings } from "./settings.js";
import { createMissingTopics, fetchExtents } from "./topics.js";
import { Writer } from "./writer.js";

const RETRY_PAUSE_MS = 100;
/** Waiting cannot cure these. */
const REFUSED = /SASL|authoriz|certificate|TOO_LARGE|larger than|replication.factor/i;

export class KafkaLog implements Log {
  readonly codec: Codec;
  readonly partitionOf = partitionOf;
  readonly #settings: KafkaLogSettings;
  readonly #logger: Logger;
  readonly #client: Client;
  readonly #admin: Admin;
  readonly #writer: Writer;
  #topicsExist = false;
  #closed = false;

  constructor(settings: KafkaLogSettings, logger: Logger) {
    this.#settings = settings;
    this.#logger = logger;
    this.#client = createClient(settings.kafka, logger);
    this.#admin = this.#client.kafka.admin();
    this.#writer = new Writer(this.#client.kafka, (work, since) => this.#attempt(work, since));
    this.codec = new Codec(
      new ConfluentRegistry({
        ...settings.registry,
        timeoutMs: settings.timeoutMs,
        topicName: (topic) => this.#named(topic),
        checkHealth: () => this.codec.register("run.finished"),
      }),
    );
  }

  async setUp(): Promise<void> {
    for (const topic of TOPICS) await this.extents(topic);
    for (const type of EVENT_TYPES) await this.codec.register(type);
  }

  append(records: readonly NewRecord[]): Promise<void> {
    return this.#writer.write(records.map((record) => ({ ...record, topic: this.#named(record.topic) })));
  }

  extents(topic: Topic): Promise<Extent[]> {
    return this.#attempt(async () => {
      await this.#admin.connect();
      return fetchExtents(this.#admin, this.#named(topic));
    });
  }

  /** A broker's first consumer finds the group coordinator still loading, so an early failure is retried. */
  async follow(topic: Topic, reader: LogReader, options: FollowOptions): Promise<void> {
    registerDecompressors();
    await this.extents(topic);
    for (const deadline = Date.now() + this.#settings.timeoutMs; ; await sleep(RETRY_PAUSE_MS)) {
      try {
        return await this.#consume(topic, reader, options);
      } catch (error) {
        if (!(error instanceof Error && error.name.startsWith("KafkaJS"))) throw error;
        if (Date.now() > deadline || REFUSED.test(reasonOf(error))) throw this.#unavailable(error);
      }
    }
  }

  async #consume(topic: Topic, reader: LogReader, { signal, group }: FollowOptions): Promise<void> {
    const { sessionTimeoutMs } = this.#settings.kafka;
    // A client of its own, so that no connection of a crashed consumer outlives this call.
    const client = createClient(this.#settings.kafka, this.#logger);
    const consumer = client.kafka.consumer({
      // kafkajs cannot read without a group, so a lone reader makes one up. It commits nothing to it.
      groupId: this.#named(group ?? `scan.${randomUUID()}`),
      allowAutoTopicCreation: false,
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: sessionTimeoutMs,
      heartbeatInterval: Math.min(3000, sessionTimeoutMs / 3),
      // A fetch returns as soon as there is data. This is how long a seek or a stop may wait for one.
      maxWaitTimeInMs: group ? Math.min(2000, sessionTimeoutMs / 4) : 100,
      retry: { retries: 8, initialRetryTime: 100, maxRetryTime: 1000, restartOnFailure: async () => false },
    });
    try {
      await new Follower(consumer, reader, {
        topic: this.#named(topic),
        signal,
        reportsOffsets: group !== undefined,
      }).run();
    } finally {
      client.destroy();
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#client.destroy();
  }

  #named(name: string): string {
    return `${this.#settings.namespace}.${name}`;
  }

  /** Retries until the deadline, which rides out a leader election and a new topic's first moments. */
  async #attempt<Result>(work: () => Promise<Result>, since = Date.now()): Promise<Result> {
    const { timeoutMs, kafka } = this.#settings;
    const timeLeft = (): number => since + timeoutMs - Date.now();
    let failure: unknown = new Error(`no answer within ${timeoutMs} ms`);
    const once = async (): Promise<Result> => {
      if (!this.#topicsExist) {
        await this.#admin.connect();
        await createMissingTopics(
          this.#admin,
          TOPICS.map((topic) => this.#named(topic)),
          kafka,
        );
        this.#topicsExist = true;
      }
      return work();
    };
    while (!this.#closed && timeLeft() > 0 && !REFUSED.test(reasonOf(failure))) {
      try {
        return await withDeadline(once(), timeLeft(), () => {
          throw failure;
        });
      } catch (error) {
        failure = error;
      }
      await sleep(RETRY_PAUSE_MS);
    }
    throw this.#unavailable(failure);
  }

  #unavailable(cause: unknown): AfterloopError {
    const brokers = this.#settings.kafka.brokers.join(", ");
    return new AfterloopError("LOG_UNAVAILABLE", `cannot use Kafka at ${brokers}: ${reasonOf(cause)}`, {
      cause,
    });
  }
}

/** A failed topic creation says only "Topic creation errors" itself. */
function reasonOf(error: unknown): string {
  return messageOf((error as { errors?: unknown[] }).errors?.[0] ?? error);
}
