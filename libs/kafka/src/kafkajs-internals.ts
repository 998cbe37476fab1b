// Every reach into the insides of kafkajs 2.2.4, which is pinned for their sake. Its public API can
// neither fetch without a group nor skip unpacking each record, and it keeps metadata for minutes.
import { createRequire } from "node:module";
import type { Extent } from "@afterloop/projection";
import kafkajs, { type Broker, type Cluster, type Kafka, type Message } from "kafkajs";
import { type FetchedPartition, OFFSET_OUT_OF_RANGE, parseFetchResponse } from "./fetch-response.js";

const inside = (path: string) => createRequire(import.meta.url)(`kafkajs/src/${path}`);

const PRODUCE = { apiKey: 0, connection: 0, timeoutMs: 30_000 };
const FETCH = { apiKey: 1, connection: 1, maxBytes: 2 ** 31 - 1 };
const READ_COMMITTED = 1;
const TIMESTAMP_OF = { start: -2, end: -1 };

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests(this: RequestQueue): void;
}

interface Exchange {
  request: { apiVersion: number };
  response: object;
}

interface ProduceResponse {
  topics: { topicName: string; partitions: { partition: number; errorCode: number }[] }[];
}

interface Connection {
  send(exchange: Exchange): Promise<unknown>;
}

interface WholeBroker extends Broker {
  connectionPool: { getConnection(index: number): Promise<Connection> };
  lookupRequest(apiKey: number, versions: unknown): (fields: object) => Exchange;
  listOffsets(request: object): Promise<{ responses: { partitions: kafkajs.PartitionOffset[] }[] }>;
  describeConfigs(request: object): Promise<kafkajs.DescribeConfigResponse>;
}

interface WholeCluster extends Cluster {
  brokerPool: {
    refreshMetadata(topics: string[]): Promise<void>;
    findBroker(node: { nodeId: number }): Promise<WholeBroker>;
  };
}

export interface FetchRequest {
  topic: string;
  partitions: { partition: number; from: number }[];
  /** For each partition. The first one that has records gives a whole record batch, however large. */
  maxBytes: number;
  /** How long the broker waits for a first record. Later fetches from that broker queue behind it. */
  waitMs: number;
}

type TopicData = { topic: string; partitions: { partition: number; messages: Message[] }[] }[];

interface Refusal {
  topic: string;
  partition: number;
  error: Error;
}

let mended = false;

/**
 * kafkajs re-arms a timer with a negative delay for as long as a connection's queue is empty, which keeps
 * a core busy and the process alive (tulios/kafkajs#1704).
 */
export function mendIdleTimer(): void {
  if (mended) return;
  mended = true;
  const queue: RequestQueue = inside("network/requestQueue").prototype;
  const schedule = queue.scheduleCheckPendingRequests;
  queue.scheduleCheckPendingRequests = function () {
    if (this.pending.length > 0) schedule.call(this);
  };
}

/** Single requests to single brokers, over kafkajs's connections. `leaders` must have named the broker. */
export class Brokers {
  readonly #cluster: WholeCluster;
  readonly #versions: Record<"Produce" | "Fetch", unknown> = inside("protocol/requests").requests;
  readonly #errorOf: (code: number) => Error = inside("protocol/error").createErrorFromCode;
  readonly #connecting = new Map<WholeBroker, Promise<Connection>>();
  #describing: Promise<unknown> = Promise.resolve();

  constructor(kafka: Kafka) {
    let cluster: Cluster | undefined;
    // An assigner is the one thing that kafkajs shows its cluster to. This consumer never runs.
    const assigner: kafkajs.PartitionAssigner = (config) => {
      cluster = config.cluster;
      return kafkajs.PartitionAssigners.roundRobin(config);
    };
    kafka.consumer({ groupId: "unused", allowAutoTopicCreation: false, partitionAssigners: [assigner] });
    this.#cluster = cluster as WholeCluster;
  }

  /** The broker that leads each partition now. Calls take turns, since kafkajs keeps only the last answer. */
  leaders(topic: string): Promise<number[]> {
    const leaders = this.#describing.then(async () => {
      await this.#cluster.connect();
      await this.#cluster.brokerPool.refreshMetadata([topic]);
      return this.#cluster
        .findTopicPartitionMetadata(topic)
        .toSorted((a, b) => a.partitionId - b.partitionId)
        .map(({ leader }) => leader);
    });
    this.#describing = leaders.catch(() => {});
    return leaders;
  }

  /** Resolves to the partitions that refused their records. kafkajs's own call hides which the others are. */
  async produce(nodeId: number, topicData: TopicData): Promise<Refusal[]> {
    const broker = await this.#broker(nodeId);
    const encode = broker.lookupRequest(PRODUCE.apiKey, this.#versions.Produce);
    const { request, response } = encode({ acks: -1, timeout: PRODUCE.timeoutMs, topicData });
    const parse = ({ topics }: ProduceResponse): Refusal[] =>
      topics.flatMap(({ topicName, partitions }) =>
        partitions
          .filter(({ errorCode }) => errorCode !== 0)
          .map(({ partition, errorCode }) => ({
            topic: topicName,
            partition,
            error: this.#errorOf(errorCode),
          })),
      );
    const connection = await broker.connectionPool.getConnection(PRODUCE.connection);
    return (await connection.send({ request, response: { ...response, parse } })) as Refusal[];
  }

  /** By partition. An end stops short of a transaction that is still open. */
  async extents(nodeId: number, topic: string, partitions: number[]): Promise<Map<number, Extent>> {
    const broker = await this.#broker(nodeId);
    const offsetsAt = async (timestamp: number): Promise<Map<number, number>> => {
      const { responses } = await broker.listOffsets({
        isolationLevel: READ_COMMITTED,
        topics: [{ topic, partitions: partitions.map((partition) => ({ partition, timestamp })) }],
      });
      return new Map(responses[0]?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
    };
    const [starts, ends] = await Promise.all([offsetsAt(TIMESTAMP_OF.start), offsetsAt(TIMESTAMP_OF.end)]);
    return new Map(
      [...starts].map(([partition, start]) => [partition, { start, end: ends.get(partition) as number }]),
    );
  }

  async config(nodeId: number, topic: string, configNames: string[]): Promise<Map<string, string>> {
    const { resources } = await (await this.#broker(nodeId)).describeConfigs({
      resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic, configNames }],
    });
    return new Map(resources[0]?.configEntries.map((entry) => [entry.configName, entry.configValue]));
  }

  /** Rejects for any error but an offset that is out of range. A broker that throttles leaves partitions out. */
  async fetch(
    nodeId: number,
    { topic, maxBytes, waitMs, ...wanted }: FetchRequest,
  ): Promise<FetchedPartition[]> {
    const broker = await this.#broker(nodeId);
    const partitions = wanted.partitions.map(({ partition, from }) => ({
      partition,
      fetchOffset: from,
      maxBytes,
    }));
    const encode = broker.lookupRequest(FETCH.apiKey, this.#versions.Fetch);
    const { request } = encode({
      isolationLevel: READ_COMMITTED,
      maxWaitTime: waitMs,
      minBytes: 1,
      maxBytes: Math.min(maxBytes * partitions.length, FETCH.maxBytes),
      topics: [{ topic, partitions }],
    });
    const decode = (bytes: Buffer): object => {
      const { throttleMs, errorCode, partitions } = parseFetchResponse(bytes, request.apiVersion);
      for (const code of [errorCode, ...partitions.map((answer) => answer.errorCode)])
        if (code !== 0 && code !== OFFSET_OUT_OF_RANGE) throw this.#errorOf(code);
      return { clientSideThrottleTime: throttleMs, partitions };
    };
    const parse = (decoded: { partitions: unknown }): unknown => decoded.partitions;
    const connection = await this.#fetchConnection(broker);
    return (await connection.send({ request, response: { decode, parse } })) as FetchedPartition[];
  }

  #broker(nodeId: number): Promise<WholeBroker> {
    return this.#cluster.brokerPool.findBroker({ nodeId });
  }

  /** kafkajs would open a socket for each of several first fetches, and lose track of all but one. */
  #fetchConnection(broker: WholeBroker): Promise<Connection> {
    const connection =
      this.#connecting.get(broker) ??
      broker.connectionPool.getConnection(FETCH.connection).finally(() => this.#connecting.delete(broker));
    this.#connecting.set(broker, connection);
    return connection;
  }
}
