// Two changes to the insides of kafkajs 2.2.4, which is pinned for their sake.
import { createRequire } from "node:module";
import { envelopesIn } from "./record-batch.js";

export const CLIENT_ID = "afterloop";

const inside = (path: string) => createRequire(import.meta.url)(`kafkajs/src/${path}`);

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests(this: RequestQueue): void;
}

interface Decoder {
  readInt16(): number;
  readInt32(): number;
  readInt64(): bigint;
  readString(): string;
  readBytes(): Buffer | null;
  readArray<Entry>(read: () => Entry): Entry[];
}

interface Exchange {
  request: { apiName: string; apiVersion: number };
  response: { decode(bytes: Buffer): Promise<unknown> };
}

interface Connection {
  clientId: string;
  send(this: Connection, exchange: Exchange): Promise<unknown>;
}

let patched = false;

export function patchKafkajs(): void {
  if (patched) return;
  patched = true;

  // It re-arms a timer with a negative delay for as long as a connection's queue is empty, which keeps
  // a core busy and the process alive (tulios/kafkajs#1704).
  const queue: RequestQueue = inside("network/requestQueue").prototype;
  const schedule = queue.scheduleCheckPendingRequests;
  queue.scheduleCheckPendingRequests = function () {
    if (this.pending.length > 0) schedule.call(this);
  };

  // It takes longer to unpack a record than a projection takes to fold it. Only Afterloop's own
  // connections are affected, and any other version of the protocol is left to kafkajs.
  const connection: Connection = inside("network/connection").prototype;
  const { send } = connection;
  const Reader: new (bytes: Buffer) => Decoder = inside("protocol/decoder");
  connection.send = function (exchange) {
    const { request, response } = exchange;
    if (this.clientId !== CLIENT_ID || request.apiName !== "Fetch" || request.apiVersion !== 11)
      return send.call(this, exchange);
    const decode = async (bytes: Buffer): Promise<unknown> =>
      (await decodeFetch(new Reader(bytes))) ?? response.decode(bytes);
    return send.call(this, { ...exchange, response: { ...response, decode } });
  };
}

/** What kafkajs makes of a Fetch response of version 11, but with one message for each record batch. */
async function decodeFetch(reader: Decoder): Promise<object | undefined> {
  const long = (): string => reader.readInt64().toString();
  const head = {
    throttleTime: 0,
    clientSideThrottleTime: reader.readInt32(),
    errorCode: reader.readInt16(),
    sessionId: reader.readInt32(),
  };
  const responses = reader.readArray(() => ({
    topicName: reader.readString(),
    partitions: reader.readArray(() => ({
      partition: reader.readInt32(),
      errorCode: reader.readInt16(),
      highWatermark: long(),
      lastStableOffset: long(),
      lastStartOffset: long(),
      abortedTransactions: reader.readArray(() => ({ producerId: long(), firstOffset: long() })),
      preferredReadReplica: reader.readInt32(),
      messages: envelopesIn(reader.readBytes() ?? Buffer.alloc(0)),
    })),
  }));
  const partitions = responses.flatMap((topic) => topic.partitions);
  const unpacked = await Promise.all(partitions.map(({ messages }) => messages));
  for (const [index, partition] of partitions.entries())
    Object.assign(partition, { messages: unpacked[index] });
  return unpacked.includes(undefined) ? undefined : { ...head, responses };
}
