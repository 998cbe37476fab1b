import { ClaudeTranscript, isClaudeLine } from "./claude-code.js";
import { CodexRollout, isCodexLine } from "./codex.js";
import { readRunRecord } from "./run-records.js";
import { type Fields, readSignalLine } from "./signal-lines.js";
import type { Origin, Transcript } from "./transcript.js";

export interface TranscriptSummary {
  /** Undefined where the import's own project applies. */
  project: string | undefined;
  shellCalls: number;
  nonZeroExits: number;
}

/** Turns one file's values, in order, into events as a producer would write them. Throws on a bad one. */
export class FileReader {
  readonly #projectOf: (origin: Origin) => string | undefined;
  #transcript: Transcript | undefined;
  #project: string | undefined;
  #nonZeroExits = 0;

  constructor(projectOf: (origin: Origin) => string | undefined) {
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
    // Only Afterloop's own types have a dot.
    if (String(line.type).includes(".") && !this.#transcript) return [line];
    if (isClaudeLine(line)) this.#transcript ??= new ClaudeTranscript();
    else if (isCodexLine(line)) this.#transcript ??= new CodexRollout();
    return this.#transcript
      ? this.#readTranscript(this.#transcript, line)
      : (readRunRecord(line) ?? [readSignalLine(line) ?? line]);
  }

  #readTranscript(transcript: Transcript, line: Fields): Fields[] {
    const known = transcript.origin;
    const events = transcript.read(line);
    if (transcript.origin && transcript.origin !== known) this.#project = this.#projectOf(transcript.origin);
    this.#nonZeroExits += events.filter(({ exit_code }) => exit_code).length;
    return events.map((event) => ({ ...event, project: this.#project, time: line.timestamp }));
  }
}
