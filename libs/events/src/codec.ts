import type avro from "avsc";
import { guardedType } from "./avro-reader.js";
import { type AvroSchema, avroSchemaOf, typeOfRecord } from "./avro-schema.js";
import { catalogue, type Event, type EventType, type Topic } from "./catalogue.js";
import { messageOf } from "./errors.js";
import { type LoggedParser, loggedParser } from "./logged.js";
import type { Fields } from "./parse.js";
import { scrub } from "./scrub.js";

/** A registry's number for a schema, or its GUID. */
export type SchemaId = number | string;

/** Maps schemas to the ids that records carry. Both methods reject during an outage. */
export interface SchemaRegistry {
  /** Registers the schema if it is new. */
  idOf(topic: Topic, schema: AvroSchema): Promise<number>;
  /** Undefined only when a healthy registry holds no Avro schema with this id. */
  schemaOf(id: SchemaId): Promise<unknown>;
}

/** Why bytes are not an event. */
export interface Unreadable {
  problem: "not_avro" | "unknown_schema" | "invalid_event";
  detail: string;
  /** Known if the schema is. */
  type?: EventType;
}

interface Encoded {
  value: Buffer | null;
  /** When the log took the record: the clock that a far-future event time is judged by, on any replay. */
  timestamp: number;
}

interface Writer {
  id: number;
  avro: avro.Type;
}

/** Reads the records of one schema id. It has no type if the schema is not an event's. */
interface Reader {
  type: EventType | undefined;
  read(value: Buffer, timestamp: number): Event | Unreadable;
}

/** Raise it when the same bytes would give another event, as after a change to a field's checks or the scrubber. */
export const DECODING_VERSION = 3;

const HEADER_BYTES = 5;
const GUID_HEADER_BYTES = 17;
const NOT_AVRO: Unreadable = {
  problem: "not_avro",
  detail: "the value is not Avro in Confluent's wire format (a zero byte, a schema id, the record)",
};

/** Larger than any valid event, whose every field is bounded. */
const scratch = Buffer.allocUnsafeSlow(256 * 1024);

/**
 * Events to and from Confluent's wire format: a zero byte, a big-endian schema id, then Avro. It also reads a
 * one and a GUID in their place.
 */
export class Codec {
  readonly #registry: SchemaRegistry;
  readonly #writers = new Map<EventType, Writer>();
  readonly #readers = new Map<SchemaId, Reader>();

  constructor(registry: SchemaRegistry) {
    this.#registry = registry;
  }

  async register(type: EventType): Promise<Writer> {
    const schema = avroSchemaOf(type);
    const writer = {
      id: await this.#registry.idOf(catalogue[type].topic, schema),
      avro: guardedType(schema),
    };
    this.#writers.set(type, writer);
    return writer;
  }

  async encode(events: readonly Event[]): Promise<{ topic: Topic; key: string; value: Buffer }[]> {
    const records = [];
    for (const event of events) {
      const writer = this.#writers.get(event.type) ?? (await this.register(event.type));
      scratch[0] = 0;
      scratch.writeInt32BE(writer.id, 1);
      const end = writer.avro.encode(event, scratch, HEADER_BYTES);
      if (end < 0) throw new RangeError(`a ${event.type} event outgrew ${scratch.length} bytes`);
      records.push({
        topic: catalogue[event.type].topic,
        key: event.project,
        value: Buffer.from(scratch.subarray(0, end)),
      });
    }
    return records;
  }

  /**
   * One result per record. Bad bytes are a result; only a registry outage rejects. A record of a type
   * in `skipped` is not read, and gives undefined. Events are deeply frozen, and hold an absent field
   * as undefined.
   */
  async decode(
    records: readonly Encoded[],
    skipped?: ReadonlySet<EventType>,
  ): Promise<(Event | Unreadable | undefined)[]> {
    // By schema id, or null to skip. A miss lasts for this call only, since the id may be registered later.
    const readers = new Map<SchemaId, Reader | null>();
    const results: (Event | Unreadable | undefined)[] = [];
    for (
      let id = readOn(records, readers, results);
      id !== undefined;
      id = readOn(records, readers, results)
    ) {
      const reader = this.#readers.get(id) ?? (await this.#fetchReader(id));
      readers.set(id, reader.type && skipped?.has(reader.type) ? null : reader);
    }
    return results;
  }

  /** The schema ids that these types have come with so far. */
  idsOf(types: ReadonlySet<EventType>): Set<number> {
    return new Set(
      [...this.#readers].flatMap(([id, { type }]) =>
        type && types.has(type) && typeof id === "number" ? id : [],
      ),
    );
  }

  async #fetchReader(id: SchemaId): Promise<Reader> {
    const schema = typeof id === "string" || id > 0 ? await this.#registry.schemaOf(id) : undefined;
    const reader = readerFor(id, schema);
    if (schema !== undefined) this.#readers.set(id, reader);
    return reader;
  }
}

/** Adds the records that `results` lacks. It stops at a schema id that `readers` lacks, and gives that. */
function readOn(
  records: readonly Encoded[],
  readers: Map<SchemaId, Reader | null>,
  results: (Event | Unreadable | undefined)[],
): SchemaId | undefined {
  while (results.length < records.length) {
    const record = records[results.length] as Encoded;
    const { value } = record;
    const id = value ? schemaIdIn(value) : undefined;
    if (!value || id === undefined) {
      results.push(NOT_AVRO);
      continue;
    }
    const reader = readers.get(id);
    if (reader === undefined) return id;
    results.push(reader?.read(value, record.timestamp));
  }
  return undefined;
}

function schemaIdIn(value: Buffer): SchemaId | undefined {
  if (value[0] === 0 && value.length >= HEADER_BYTES) return value.readInt32BE(1);
  if (value[0] !== 1 || value.length < GUID_HEADER_BYTES) return undefined;
  return value.toString("hex", 1, GUID_HEADER_BYTES).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function readerFor(id: SchemaId, schema: unknown): Reader {
  const unknown = (why: string): Reader => ({
    type: undefined,
    read: () => ({ problem: "unknown_schema", detail: `schema id ${id} ${why}` }),
  });
  if (schema === undefined) return unknown("is not an Avro schema in the registry");
  let avro: avro.Type;
  try {
    avro = guardedType(schema);
  } catch (error) {
    return unknown(`cannot be used: ${messageOf(error)}`);
  }
  const type = typeOfRecord(avro.name);
  if (!type) return unknown(`(${avro.name}) is not an event type that this version knows`);

  let parse: LoggedParser | undefined;
  const read: Reader["read"] = (value, timestamp) => {
    let record: Fields;
    try {
      record = recordIn(value, avro);
    } catch (error) {
      return {
        type,
        problem: "not_avro",
        detail: `the bytes do not fit the schema of ${type}: ${scrub(messageOf(error))}`,
      };
    }
    parse ??= loggedParser(type);
    try {
      return parse(record, timestamp);
    } catch (error) {
      return { type, problem: "invalid_event", detail: messageOf(error) };
    }
  };
  return { type, read };
}

function recordIn(value: Buffer, type: avro.Type): Fields {
  const { value: record, offset } = type.decode(value, value[0] === 0 ? HEADER_BYTES : GUID_HEADER_BYTES);
  if (offset !== value.length) throw new Error(offset < 0 ? "truncated buffer" : "trailing data");
  return record;
}
