import { createReadStream } from "node:fs";
import { type Event, messageOf, parseImported, parseLive } from "@afterloop/events";
import { causeOf, findFiles } from "./files.js";
import { FileReader, type TranscriptSummary } from "./formats.js";
import type { Bytes } from "./lines.js";
import type { Source } from "./source.js";
import type { Origin } from "./transcript.js";
import { readValues } from "./values.js";

const CHUNK_BYTES = 512 * 1024;

export interface Rejection {
  file: string;
  line?: number;
  cause: string;
}

export type Imported = { event: Event } | { rejected: Rejection };

export interface ImportOptions {
  sources: readonly Source[];
  /** For events that name none. */
  project: string;
  /** The project of a transcript, by where its session ran. */
  projectOf?(origin: Origin): string | undefined;
  onTranscript?(summary: TranscriptSummary): void;
  /** What the path `-` reads. */
  stdin?: Bytes;
  /** In bytes. The total leaves out stdin. */
  onProgress?(read: number, total: number): void;
}

/** Streams past events from files and folders. A bad line or file is a result, never a failure. */
export async function* readEvents(paths: string[], options: ImportOptions): AsyncIterable<Imported[]> {
  const { project, stdin = [], onProgress } = options;
  const files = (
    await Promise.all(paths.map((file) => (file === "-" ? [{ file, size: 0 }] : findFiles(file))))
  ).flat();
  const total = files.reduce((sum, found) => sum + ("size" in found ? found.size : 0), 0);
  let read = 0;

  async function* counted(bytes: Bytes): AsyncIterable<Uint8Array> {
    for await (const chunk of bytes) {
      read += chunk.length;
      onProgress?.(Math.min(read, total), total);
      yield chunk;
    }
  }

  for (const found of files) {
    const { file } = found;
    if ("problem" in found) {
      yield [{ rejected: { file, cause: found.problem } }];
      continue;
    }
    const reader = new FileReader(options.sources, options.projectOf ?? (() => undefined));
    const bytes = file === "-" ? stdin : createReadStream(file, { highWaterMark: CHUNK_BYTES });
    yield* convert(file === "-" ? "stdin" : file, counted(bytes), (value) =>
      reader.read(value).map((input) => parseImported(input, { project, now: Date.now() })),
    );
    if (reader.summary) options.onTranscript?.(reader.summary);
  }
}

/** Streams events that are happening now, from text or a stream. */
export function readLive(
  source: string | Bytes,
  { project }: { project: string },
): AsyncIterable<Imported[]> {
  const [file, bytes] = typeof source === "string" ? ["argument", [Buffer.from(source)]] : ["stdin", source];
  return convert(file, bytes, (value) => [parseLive(value, { project, now: Date.now() })]);
}

async function* convert(
  file: string,
  bytes: Bytes,
  toEvents: (value: unknown) => Event[],
): AsyncIterable<Imported[]> {
  try {
    for await (const values of readValues(bytes)) {
      yield values.flatMap((one): Imported[] => {
        if ("problem" in one) return [{ rejected: { file, line: one.line, cause: one.problem } }];
        try {
          return toEvents(one.value).map((event) => ({ event }));
        } catch (error) {
          return [
            {
              rejected: {
                file,
                line: one.line,
                cause: `${one.entry ? `entry ${one.entry}: ` : ""}${messageOf(error)}`,
              },
            },
          ];
        }
      });
    }
  } catch (error) {
    yield [{ rejected: { file, cause: causeOf(error) } }];
  }
}
