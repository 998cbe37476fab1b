import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  ftruncateSync,
  mkdtempSync,
  openSync,
  rmSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Connection, type Work } from "./connection.js";
import { Busy, type OpenFile, unlessMissing, versionOf, walHeaderOf } from "./file.js";

/** A copy is kept this long at least, and for ten times as long as it took to make. */
const MIN_KEEP_MS = 1000;

/** Whether there is a database here that this process may not write to. */
export function isReadOnly(path: string): boolean {
  const denied = [dirname(path), path, `${path}-wal`, `${path}-shm`].some((name) => {
    try {
      accessSync(name, constants.W_OK);
      return false;
    } catch (error) {
      return ["EACCES", "EPERM", "EROFS"].includes((error as NodeJS.ErrnoException).code ?? "");
    }
  });
  return denied && existsSync(path);
}

/**
 * Stands in for a read-only database, so that it can be migrated and folded. The copy loses its name as
 * soon as it is open, so it goes with the process, however that ends.
 */
export class PrivateCopy implements OpenFile {
  readonly #source: string;
  readonly #version: string;
  readonly #connection: Connection;
  readonly #descriptor: number;
  readonly #keepMs: number;
  #writtenAt: number;

  constructor(source: string) {
    const began = performance.now();
    this.#source = source;
    this.#version = versionOf(source);
    const folder = mkdtempSync(join(tmpdir(), "afterloop-copy-"));
    try {
      const path = join(folder, "afterloop.db");
      copyDatabase(source, path);
      this.#connection = new Connection(path);
      this.#descriptor = openSync(path, "r+");
      try {
        this.#connection.exec("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
        this.#connection.migrate(source);
      } catch (error) {
        this.close();
        throw error;
      }
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
    this.#writtenAt = performance.now();
    this.#keepMs = Math.max(MIN_KEEP_MS, 10 * (this.#writtenAt - began));
  }

  read<Result>(work: Work<Result>): Result {
    return this.#connection.read(work);
  }

  write<Result>(work: Work<Result>): Result {
    const result = this.#connection.write(work);
    this.#writtenAt = performance.now();
    return result;
  }

  /** A fold that is under way keeps its copy, or it might never finish. */
  isStale(): boolean {
    if (!isReadOnly(this.#source)) return true;
    return performance.now() - this.#writtenAt > this.#keepMs && versionOf(this.#source) !== this.#version;
  }

  close(): void {
    this.#connection.close();
    // Gives the room back now, not at the next garbage collection.
    ftruncateSync(this.#descriptor);
    closeSync(this.#descriptor);
  }
}

/**
 * The file's owner may be writing. Until the WAL starts over, it holds every
 * page that a checkpoint could have changed under the copy.
 */
function copyDatabase(source: string, target: string): void {
  const epoch = (): string => walHeaderOf(source) || versionOf(source);
  const before = epoch();
  for (const suffix of ["", "-wal"]) {
    unlessMissing(() => {
      copyFileSync(source + suffix, target + suffix, constants.COPYFILE_FICLONE);
      chmodSync(target + suffix, 0o600);
    });
  }
  if (epoch() !== before) throw new Busy("it is read-only, and changes too fast to be copied");
}
