import { gunzipSync } from "node:zlib";
import { type Fields, fieldsOf } from "@afterloop/importers";
import { Attributes } from "./attributes.js";
import { parseJson } from "./json.js";
import { malformed, OTLP_LIMITS, tooLarge } from "./limits.js";
import { parseProtobuf } from "./protobuf.js";
import { type Encoding, SIGNALS, type Signal } from "./signals.js";

/** A resource's values are read again for each of its records. No valid name is this long. */
const RESOURCE_VALUE_LENGTH = 256;

export interface Request {
  body: Uint8Array;
  encoding: Encoding;
  isGzipped: boolean;
}

/** A log record or a span. */
export interface Entry {
  fields: Fields;
  attributes: Attributes;
  resource: Attributes;
}

/** Throws BAD_REQUEST or TOO_LARGE. */
export function readRequest(signal: Signal, { body, encoding, isGzipped }: Request): Entry[] {
  const bytes = isGzipped ? gunzip(body) : body;
  const request = encoding === "application/json" ? parseJson(bytes) : parseProtobuf(signal, bytes);
  if (!isMessage(request)) throw malformed("it is not an object");
  const { resources, scopes, records } = SIGNALS[signal];
  const entries: Entry[] = [];
  for (const group of listIn(request, resources)) {
    const own = listIn(group, scopes).flatMap((scope) => listIn(scope, records));
    if (own.length === 0) continue;
    if (entries.length + own.length > OTLP_LIMITS.records) throw tooLarge("records");
    const resource = new Attributes(listIn(fieldsOf(group.resource), "attributes"), RESOURCE_VALUE_LENGTH);
    for (const fields of own)
      entries.push({ fields, attributes: new Attributes(listIn(fields, "attributes")), resource });
  }
  return entries;
}

/** Undefined for zero, which means that the sender does not know. */
export function millisecondsOf(nanoseconds: unknown): number | undefined {
  if (typeof nanoseconds !== "string" && typeof nanoseconds !== "number") return undefined;
  // A double holds today's nanoseconds to within 128, so a whole millisecond may fall just short of itself.
  return Math.floor(Math.round(Number(nanoseconds) / 1000) / 1000) || undefined;
}

function gunzip(body: Uint8Array): Uint8Array {
  try {
    return gunzipSync(body, { maxOutputLength: OTLP_LIMITS.bytes });
  } catch (error) {
    throw error instanceof RangeError ? tooLarge("bytes") : malformed("it is not valid gzip");
  }
}

function isMessage(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function listIn(message: Fields, name: string): Fields[] {
  const list = message[name] ?? [];
  if (Array.isArray(list) && list.every(isMessage)) return list;
  throw malformed(`${name} is not a list of objects`);
}
