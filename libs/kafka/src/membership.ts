import { withDeadline } from "@afterloop/projection";
import kafkajs, { type Consumer, type Kafka } from "kafkajs";

/** How often the idle consumer looks whether a heartbeat is due, and so how long leaving may wait. */
const TICK_MS = 1000;
const LEAVE_TIMEOUT_MS = 3000;
/** A join ends once every other member has sent its next heartbeat. */
const JOIN_TIMEOUT_MS = 8000;

interface Options {
  topic: string;
  groupId: string;
  sessionTimeoutMs: number;
}

/**
 * A place in a consumer group. Its kafkajs consumer stays paused: it fetches nothing, and so sends its
 * heartbeats however long the reader takes.
 */
export class Membership {
  readonly #consumer: Consumer;
  readonly #topic: string;
  readonly #longestSilenceMs: number;
  #reported = "";
  #left = false;
  #joining: Promise<void> = Promise.resolve();

  constructor(kafka: Kafka, { topic, groupId, sessionTimeoutMs }: Options) {
    this.#topic = topic;
    this.#longestSilenceMs = sessionTimeoutMs + JOIN_TIMEOUT_MS;
    this.#consumer = kafka.consumer({
      groupId,
      allowAutoTopicCreation: false,
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: sessionTimeoutMs,
      heartbeatInterval: Math.min(3000, sessionTimeoutMs / 3),
      maxWaitTimeInMs: Math.min(TICK_MS, sessionTimeoutMs / 4),
      retry: { retries: 8, initialRetryTime: 100, maxRetryTime: 1000, restartOnFailure: async () => false },
    });
  }

  /** `onAssign` gets this member's whole share each time, which is nothing while the group rebalances. */
  async join(onAssign: (partitions: number[]) => void, onFailure: (error: unknown) => void): Promise<void> {
    const [consumer, topic] = [this.#consumer, this.#topic];
    consumer.on(consumer.events.CRASH, ({ payload }) => onFailure(payload.error));
    consumer.on(consumer.events.REBALANCING, () => onAssign([]));
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      consumer.pause([{ topic }]);
      onAssign(payload.memberAssignment[topic] ?? []);
    });
    this.#watchRejoins((reason) => onFailure(new kafkajs.KafkaJSError(reason)));
    await consumer.connect();
    await consumer.subscribe({ topics: [topic] });
    if (!this.#left) this.#joining = consumer.run({ autoCommit: false });
    await this.#joining;
  }

  /**
   * kafkajs does not take up a rejoin that a lost connection has cut short. It goes on with heartbeats for a
   * share that it was never told, which then no member reads; or it stays out of the group, and sends nothing.
   */
  #watchRejoins(fail: (reason: string) => void): void {
    const consumer = this.#consumer;
    let knowsShare = false;
    let silence: NodeJS.Timeout | undefined;
    const heard = (isAssigned: boolean): void => {
      knowsShare = isAssigned;
      clearTimeout(silence);
      silence = setTimeout(fail, this.#longestSilenceMs, "lost touch with the consumer group").unref();
    };
    consumer.on(consumer.events.REBALANCING, () => heard(false));
    // Not every rejoin is announced. This event comes with a request's answer.
    consumer.on(consumer.events.REQUEST, ({ payload }) => {
      if (["JoinGroup", "SyncGroup"].includes(payload.apiName)) heard(false);
    });
    consumer.on(consumer.events.GROUP_JOIN, () => heard(true));
    consumer.on(consumer.events.HEARTBEAT, () =>
      knowsShare ? heard(true) : fail("a rejoin of the consumer group was cut short"),
    );
  }

  /** Copies positions to the group, where lag monitors look. They are never read back as truth. */
  report(positions: { partition: number; offset: number }[]): void {
    const summary = JSON.stringify(positions);
    if (this.#left || positions.length === 0 || summary === this.#reported) return;
    this.#reported = summary;
    this.#consumer
      .commitOffsets(
        positions.map(({ partition, offset }) => ({ topic: this.#topic, partition, offset: String(offset) })),
      )
      .catch(() => {
        this.#reported = "";
      });
  }

  /** Hands the partitions on once `work` has ended. Never rejects, and waits for neither for long. */
  async leaveAfter(work: Promise<unknown>): Promise<void> {
    this.#left = true;
    // kafkajs does not leave a group that it is still joining, and its share would wait for the session to time out.
    await withDeadline(this.#joining, JOIN_TIMEOUT_MS, () => {}).catch(() => {});
    const leaving = work.then(() => this.#consumer.disconnect()).catch(() => {});
    await withDeadline(leaving, LEAVE_TIMEOUT_MS, () => {});
  }
}
