import { statfsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isMainThread } from "node:worker_threads";
import { AfterloopError, type ErrorCode, messageOf } from "@afterloop/events";
import type { Work } from "./connection.js";
import { Busy, isBusy, type OpenFile, sizeOf } from "./file.js";
import { Overlay } from "./overlay.js";
import { isReadOnly, PrivateCopy } from "./private-copy.js";
import { hasRoom, mayBeFull, TRIAL_BYTES } from "./room.js";
import { SharedFile, WAL_LIMIT_BYTES } from "./shared-file.js";

export type { Parameter, Sql } from "./connection.js";

/** Lets whoever deletes or replaces the files finish, before they are created again. */
const SETTLE_MS = 50;
/** By Linux's numbers in statfs(2). */
const NETWORK_FILE_SYSTEMS = new Map([
  [0x6969, "NFS"],
  [0x517b, "SMB"],
  [0xff534d42, "SMB"],
  [0xfe534d42, "SMB"],
  [0x01021997, "9P"],
  [0x00c36400, "CephFS"],
]);

/**
 * Whichever SQLite file is in the folder now; many processes share it. SQLite's own busy handler would
 * block the host's event loop, so a locked file is waited for with timers instead. `work` may run more
 * than once.
 */
export class Database {
  readonly path: string;
  readonly #lockTimeoutMs: number;
  #file: OpenFile | undefined;
  #reopenings = 0;
  #settledAt = 0;
  #writeFailed = false;
  #closed = false;

  constructor(folder: string, lockTimeoutMs: number) {
    this.path = join(folder, "afterloop.db");
    this.#lockTimeoutMs = lockTimeoutMs;
  }

  /** When this changes, what was read before may be another file's. */
  get reopenings(): number {
    return this.#reopenings;
  }

  /** Says why, if changes to the state and the views are being kept in memory. */
  get unsaved(): string | undefined {
    return this.#file instanceof Overlay ? this.#explain(this.#file.cause) : undefined;
  }

  /** Runs `work` on one snapshot. Never waits for a writer. */
  read<Result>(code: ErrorCode, work: Work<Result>): Promise<Result> {
    return this.#use(code, (file) => file.read(work), { mayOverlay: true });
  }

  /** For what the log can give again. Resolves once it is on disk, or, if the folder is read-only or full, in a copy. */
  write<Result>(code: ErrorCode, work: Work<Result>): Promise<Result> {
    // What a worker thread folded into its own memory would reach no reader.
    return this.#use(code, (file) => this.#noteFailure(() => file.write(work)), { mayOverlay: isMainThread });
  }

  /** Resolves once the change is on disk, in the folder itself. */
  writeLog<Result>(work: Work<Result>): Promise<Result> {
    return this.#change((file) => file.write(work));
  }

  async compact(): Promise<void> {
    // The state on disk would still hold what was deleted.
    if (this.unsaved) throw new AfterloopError("LOG_UNAVAILABLE", this.unsaved);
    await this.#change((file) => file.vacuum());
    await this.#change((file) => file.emptyWal());
  }

  /** Tries a write only when there is reason to doubt that one would work. */
  async inspect(): Promise<string[]> {
    const { type } = await this.#use("LOG_UNAVAILABLE", (file) => {
      writable(file).checkInPlace();
      file.read((sql) => sql.all("SELECT 1 FROM log LIMIT 1"));
      return statfsSync(this.path);
    });
    if (this.#writeFailed || !hasRoom(this.path)) {
      await this.#change((file) => {
        file.checkpoint();
        file.write((sql) => sql.run(`REPLACE INTO log VALUES ('trial', 0, '', zeroblob(${TRIAL_BYTES}), 0)`));
        file.write((sql) => sql.run("DELETE FROM log WHERE topic = 'trial'"));
      });
      this.#writeFailed = false;
    }
    const walBytes = sizeOf(`${this.path}-wal`);
    const network = NETWORK_FILE_SYSTEMS.get(type >>> 0);
    return [
      walBytes > 16 * WAL_LIMIT_BYTES &&
        `${this.path}-wal has grown to ${Math.round(walBytes / 1e6)} MB; a write shrinks it once no read is open`,
      network &&
        `${this.path} is on ${network}, where SQLite's write-ahead log can be corrupted; move the data folder to a local disk`,
    ].filter((warning) => typeof warning === "string");
  }

  close(): void {
    this.#closed = true;
    this.#file?.close();
    this.#file = undefined;
  }

  #change<Result>(work: (file: SharedFile) => Result): Promise<Result> {
    return this.#use("LOG_UNAVAILABLE", (file) => {
      const shared = writable(file);
      return this.#noteFailure(() => work(shared));
    });
  }

  #noteFailure<Result>(write: () => Result): Result {
    try {
      return write();
    } catch (error) {
      if (!isBusy(error)) this.#writeFailed = true;
      throw error;
    }
  }

  async #use<Result>(
    code: ErrorCode,
    work: (file: OpenFile) => Result,
    { mayOverlay = false } = {},
  ): Promise<Result> {
    const deadline = Date.now() + this.#lockTimeoutMs;
    for (let attempt = 1; ; attempt++) {
      if (this.#closed) throw new AfterloopError("CLOSED", "the database is closed");
      try {
        if (mayOverlay) return this.#useOrOverlay(work);
        if (this.#file instanceof Overlay && hasRoom(this.path)) this.#letGo();
        return work(this.#current());
      } catch (error) {
        if (error instanceof AfterloopError) throw error;
        if (!isBusy(error) || Date.now() >= deadline) {
          throw new AfterloopError(code, this.#explain(error), { cause: error });
        }
      }
      await sleep(Math.random() * Math.min(2 * attempt, 20));
    }
  }

  #useOrOverlay<Result>(work: (file: OpenFile) => Result): Result {
    try {
      return work(this.#current());
    } catch (error) {
      if (this.#file instanceof Overlay || !mayBeFull(error, this.path)) throw error;
      this.#letGo();
      this.#writeFailed = true;
      this.#file = new Overlay(this.path, error);
      return work(this.#file);
    }
  }

  #explain(error: unknown): string {
    const problem = `cannot use ${this.path}: ${messageOf(error)}`;
    if (!mayBeFull(error, this.path)) return problem;
    return `${problem}. ${hasRoom(this.path) ? "Its disk or quota may be" : "Its disk is"} full; make room and try again`;
  }

  #letGo(): void {
    this.#file?.close();
    this.#file = undefined;
    this.#reopenings++;
  }

  #current(): OpenFile {
    const held = this.#file;
    if (held?.isStale()) {
      if (held instanceof SharedFile) {
        held.removeCompanions();
        this.#settledAt = performance.now() + SETTLE_MS;
      }
      this.#letGo();
    }
    if (performance.now() < this.#settledAt) throw new Busy("it was deleted or replaced");
    this.#file ??= isReadOnly(this.path) ? new PrivateCopy(this.path) : new SharedFile(this.path);
    return this.#file;
  }
}

function writable(file: OpenFile): SharedFile {
  if (file instanceof SharedFile) return file;
  if (file instanceof Overlay) throw file.cause;
  throw new Error("it is read-only, so its events can be read but not added to or erased");
}
