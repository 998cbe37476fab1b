import { catalogue } from "@afterloop/events";
import type { Fields } from "./fields.js";
import type { Source } from "./source.js";
import { type Origin, Transcript } from "./transcript.js";

export interface TranscriptSummary {
  /** Undefined where the import's own project applies. */
  project: string | undefined;
  shellCalls: number;
  nonZeroExits: number;
}

/** Turns one file's values, in order, into events as a producer would write them. Throws on a bad one. */
export class FileReader {
  readonly #sources: readonly Source[];
  readonly #projectOf: (origin: Origin) => string | undefined;
  #transcript: Transcript | undefined;
  #project: string | undefined;
  #nonZeroExits = 0;

  constructor(sources: readonly Source[], projectOf: (origin: Origin) => string | undefined) {
    this.#sources = sources;
    this.#projectOf = projectOf;
  }

  /** Undefined unless the file is an agent's transcript. */
  get summary(): TranscriptSummary | undefined {
    return (
      this.#transcript && {
        project: this.#project,
        shellCalls: this.#transcript.shellCalls,
        nonZeroExits: this.#nonZeroExits,
      }
    );
  }

  read(value: unknown): unknown[] {
    if (typeof value !== "object" || value === null) return this.#transcript ? [] : [value];
    const line = value as Fields;
    if (this.#transcript) return this.#readTranscript(this.#transcript, line);
    // A type with a dot is Afterloop's own, or a mistyped one.
    const isOwn = String(line.type).includes(".") || Object.hasOwn(catalogue, String(line.type));
    const reader = isOwn ? undefined : this.#sources.find((source) => source.recognises(line))?.open();
    if (!(reader instanceof Transcript)) return reader?.read(line) ?? [line];
    this.#transcript = reader;
    return this.#readTranscript(reader, line);
  }

  #readTranscript(transcript: Transcript, line: Fields): Fields[] {
    const known = transcript.origin;
    const events = transcript.read(line);
    if (transcript.origin && transcript.origin !== known) this.#project = this.#projectOf(transcript.origin);
    this.#nonZeroExits += events.filter(({ exit_code }) => exit_code).length;
    return events.map((event) => ({ ...event, project: this.#project, time: line.timestamp }));
  }
}
