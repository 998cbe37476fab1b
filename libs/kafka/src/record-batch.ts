import type { LogRecord } from "@afterloop/projection";
import kafkajs from "kafkajs";

/** Byte positions in a record batch, by https://kafka.apache.org/documentation/#recordbatch. */
const AT = {
  length: 8,
  magic: 16,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  count: 57,
  records: 61,
};
const FLAGS = { compression: 0x07, appendTime: 0x08, transactional: 0x10, control: 0x20 };

/** A whole record batch, in the shape of the one message that kafkajs needs to track offsets and transactions. */
export interface Envelope {
  offset: string;
  /** Of a transaction marker only. */
  key: Buffer | null;
  isControlRecord: boolean;
  batchContext: { producerId: string; inTransaction: boolean };
  header: Buffer;
  /** The records, decompressed. */
  body: Buffer;
}

/** Undefined for the message format from before Kafka 0.11. A fetch may end in part of a batch, which is left out. */
export async function envelopesIn(bytes: Buffer): Promise<Envelope[] | undefined> {
  const envelopes: Envelope[] = [];
  for (let start = 0; start + AT.magic < bytes.length; ) {
    if (bytes[start + AT.magic] !== 2) return undefined;
    const end = start + AT.length + 4 + bytes.readInt32BE(start + AT.length);
    if (end > bytes.length) break;
    const [header, stored] = [
      bytes.subarray(start, start + AT.records),
      bytes.subarray(start + AT.records, end),
    ];
    const attributes = header.readInt16BE(AT.attributes);
    const compression = (attributes & FLAGS.compression) as kafkajs.CompressionTypes.GZIP;
    const envelope: Envelope = {
      offset: String(header.readBigInt64BE(0) + BigInt(header.readInt32BE(AT.lastOffsetDelta))),
      key: null,
      isControlRecord: (attributes & FLAGS.control) !== 0,
      batchContext: {
        producerId: String(header.readBigInt64BE(AT.producerId)),
        inTransaction: (attributes & FLAGS.transactional) !== 0,
      },
      header,
      body:
        compression && stored.length > 0
          ? await kafkajs.CompressionCodecs[compression]().decompress(stored)
          : stored,
    };
    if (envelope.isControlRecord) envelope.key = Buffer.from(recordsIn(envelope, 0)[0]?.key ?? "");
    envelopes.push(envelope);
    start = end;
  }
  return envelopes;
}

/** Makes no string or buffer until it is asked for one: most records are of types that a projection skips. */
class LazyRecord implements LogRecord {
  offset = 0;
  timestamp = 0;
  keyStart = 0;
  keyLength = -1;
  valueStart = 0;
  valueLength = -1;
  readonly body: Buffer;

  constructor(body: Buffer) {
    this.body = body;
  }

  get key(): string | null {
    return this.keyLength < 0
      ? null
      : this.body.toString("utf8", this.keyStart, this.keyStart + this.keyLength);
  }

  get value(): Buffer | null {
    return this.valueLength < 0
      ? null
      : this.body.subarray(this.valueStart, this.valueStart + this.valueLength);
  }
}

/** Appends the records at `from` and after to `records`. */
export function recordsIn({ header, body }: Envelope, from: number, records: LogRecord[] = []): LogRecord[] {
  const firstOffset = Number(header.readBigInt64BE(0));
  const usesAppendTime = (header.readInt16BE(AT.attributes) & FLAGS.appendTime) !== 0;
  const baseTime = Number(header.readBigInt64BE(usesAppendTime ? AT.maxTimestamp : AT.firstTimestamp));
  let at = 0;
  const zigzag = (): number => {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = body[at++] ?? 0;
      value += (byte & 0x7f) * scale;
    }
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  };
  for (let left = header.readInt32BE(AT.count); left > 0 && at < body.length; left--) {
    const length = zigzag();
    const end = at + length;
    at++;
    const record = new LazyRecord(body);
    const timeDelta = zigzag();
    record.timestamp = baseTime + (usesAppendTime ? 0 : timeDelta);
    record.offset = firstOffset + zigzag();
    record.keyLength = zigzag();
    record.keyStart = at;
    at += Math.max(0, record.keyLength);
    record.valueLength = zigzag();
    record.valueStart = at;
    at = end;
    if (record.offset >= from) records.push(record);
  }
  return records;
}
