import { type Event, messageOf, parseImported, parseLive } from "@afterloop/events";
import { bytesOf, causeOf, findFiles } from "./files.js";
import { FileReader, type Place } from "./formats.js";
import type { Bytes } from "./lines.js";
import type { Source } from "./source.js";
import type { Origin, Transcript } from "./transcript.js";
import { readValues } from "./values.js";

/** A file that starts with this many values of no known type, and has no event after them, is of another format. */
const FOREIGN_VALUES = 5;
const MAX_HELD_REJECTIONS = 1000;
const NO_KNOWN_TYPE = /"type" (is missing|must be a string)|unknown event type/;

export interface Rejection {
  file: string;
  line?: number;
  cause: string;
}

/** `isCall`: it comes from a transcript. */
export type Imported = { event: Event; isCall?: boolean } | { rejected: Rejection };

export interface ImportOptions {
  sources: readonly Source[];
  /** For events that name none. */
  project: string;
  /** Of a transcript, by where its session ran. */
  placeOf?(origin: Origin): Place;
  /** With this, only the transcripts of the import's own project are read. It is called for each of another's. */
  onOtherProject?(): void;
  onTranscript?(transcript: Transcript, project: string): void;
  /** What the path `-` reads. */
  stdin?: Bytes;
  /** In bytes. The total leaves out stdin. */
  onProgress?(read: number, total: number): void;
}

/** Streams past events from files and folders. A bad line or file is a result, never a failure. */
export async function* readEvents(paths: string[], options: ImportOptions): AsyncIterable<Imported[]> {
  const { project, stdin = [], onProgress, onOtherProject } = options;
  const files = (
    await Promise.all(paths.map((file) => (file === "-" ? [{ file, size: 0 }] : findFiles(file))))
  ).flat();
  const total = files.reduce((sum, found) => sum + ("size" in found ? found.size : 0), 0);
  let read = 0;
  const count = (bytes: number): void => {
    read += bytes;
    onProgress?.(Math.min(read, total), total);
  };

  for (const found of files) {
    const { file } = found;
    if ("problem" in found) {
      if (!(onOtherProject && found.isEmpty)) yield [{ rejected: { file, cause: found.problem } }];
      continue;
    }
    const reader = new FileReader(file, options.sources, options.placeOf ?? (() => ({})));
    const chunks = convert(
      file === "-" ? "stdin" : file,
      bytesOf(file === "-" ? stdin : file, count),
      (value) =>
        reader.read(value).map((input) => ({
          event: parseImported(input, { project, now: Date.now() }),
          isCall: reader.transcript !== undefined,
        })),
    );
    const isOwn = (): boolean => reader.place !== undefined && (reader.place.project ?? project) === project;
    for await (const chunk of onOtherProject ? chunks : withOneLineIfForeign(chunks)) {
      if (!onOtherProject || isOwn()) yield chunk;
      else if (reader.place) break;
    }
    if (!reader.transcript) continue;
    if (!onOtherProject || isOwn())
      options.onTranscript?.(reader.transcript, reader.place?.project ?? project);
    else onOtherProject();
  }
}

/** Streams events that are happening now, from text or a stream. */
export function readLive(
  source: string | Bytes,
  { project }: { project: string },
): AsyncIterable<Imported[]> {
  const [file, bytes] = typeof source === "string" ? ["argument", [Buffer.from(source)]] : ["stdin", source];
  return convert(file, bytes, (value) => [{ event: parseLive(value, { project, now: Date.now() }) }]);
}

async function* convert(
  file: string,
  bytes: Bytes,
  toEvents: (value: unknown) => Imported[],
): AsyncIterable<Imported[]> {
  try {
    for await (const values of readValues(bytes)) {
      yield values.flatMap((one): Imported[] => {
        if ("problem" in one) return [{ rejected: { file, line: one.line, cause: one.problem } }];
        try {
          return toEvents(one.value);
        } catch (error) {
          const cause = `${one.entry ? `entry ${one.entry}: ` : ""}${messageOf(error)}`;
          return [{ rejected: { file, line: one.line, cause } }];
        }
      });
    }
  } catch (error) {
    yield [{ rejected: { file, cause: causeOf(error) } }];
  }
}

/** Holds back a file's first rejections for as long as all are for want of a known type. */
async function* withOneLineIfForeign(chunks: AsyncIterable<Imported[]>): AsyncIterable<Imported[]> {
  let held: { rejected: Rejection }[] | undefined = [];
  let count = 0;
  const isForeign = (one: Imported): one is { rejected: Rejection } =>
    "rejected" in one && NO_KNOWN_TYPE.test(one.rejected.cause);
  const inOneLine = ({ rejected }: { rejected: Rejection }, what: string): Imported => ({
    rejected: { ...rejected, cause: `${what}; the first of ${count} values: ${rejected.cause}` },
  });
  for await (const chunk of chunks) {
    if (held && chunk.every(isForeign)) {
      count += chunk.length;
      held.push(...chunk.slice(0, MAX_HELD_REJECTIONS - held.length));
      continue;
    }
    const before =
      held?.[0] && count > held.length ? [inOneLine(held[0], "it starts in another format")] : (held ?? []);
    held = undefined;
    yield [...before, ...chunk];
  }
  if (held?.[0])
    yield count < FOREIGN_VALUES ? held : [inOneLine(held[0], "its format is not one that Afterloop reads")];
}
