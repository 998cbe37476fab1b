import { readRunRecord } from "./run-records.js";
import { type Fields, readSignalLine } from "./signal-lines.js";

/** Turns one file's values, in order, into events as a producer would write them. Throws on a bad one. */
export class FileReader {
  read(value: unknown): unknown[] {
    if (typeof value !== "object" || value === null) return [value];
    return readRunRecord(value as Fields) ?? [readSignalLine(value as Fields) ?? value];
  }
}
