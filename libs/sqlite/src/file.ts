import { closeSync, openSync, readSync, statSync } from "node:fs";
import { messageOf } from "@afterloop/events";
import type { Work } from "./connection.js";

export const WAL_HEADER_BYTES = 32;

/** What transactions run on. */
export interface OpenFile {
  read<Result>(work: Work<Result>): Result;
  write<Result>(work: Work<Result>): Result;
  /** Whether the path must be opened anew. */
  isStale(): boolean;
  close(): void;
}

/** An obstacle that passes by itself. */
export class Busy extends Error {}

export function isBusy(error: unknown): boolean {
  return error instanceof Busy || /database (table )?is locked/.test(messageOf(error));
}

/** Tells a file from one that takes its name, for as long as the first is open. */
export function identityOf(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}`;
}

export function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** Changes with any write to the database or its WAL. */
export function versionOf(path: string): string {
  return [path, `${path}-wal`]
    .map((name) => statSync(name, { bigint: true, throwIfNoEntry: false }))
    .map((stats) => stats && `${stats.ino}:${stats.size}:${stats.mtimeNs}`)
    .join();
}

/** Changes whenever the WAL starts over. */
export function walHeaderOf(path: string): string {
  const descriptor = unlessMissing(() => openSync(`${path}-wal`, "r"));
  if (descriptor === undefined) return "";
  try {
    const header = Buffer.alloc(WAL_HEADER_BYTES);
    return header.toString("hex", 0, readSync(descriptor, header));
  } finally {
    closeSync(descriptor);
  }
}

export function unlessMissing<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}
