import type { Fields } from "./fields.js";
import type { Harness } from "./harness.js";

/** Turns one file's lines, in order, into events as a producer would write them. Throws on a bad one. */
export interface LineReader {
  read(line: Fields): Fields[];
}

/** Something that already writes what Afterloop learns from: a harness, a forge or a format. */
export interface Source {
  name: string;
  recognises(line: Fields): boolean;
  /** A `Transcript` reads the rest of its file. Any other reader gets only the line that was recognised. */
  open(file: string): LineReader;
  /** Where it keeps the transcripts of every repository. */
  folders?(home: string, env: Record<string, string | undefined>): string[];
  harness?: Harness;
}
