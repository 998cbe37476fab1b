import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Connection, type Work } from "./connection.js";
import { Busy, identityOf, type OpenFile, sizeOf, WAL_HEADER_BYTES, walHeaderOf } from "./file.js";

/** A WAL that outgrows this is checkpointed, and cut back to it. */
export const WAL_LIMIT_BYTES = 4 * 1024 * 1024;
/** The WAL's header, and one page with a header of its own. */
const ONE_PAGE_WAL_BYTES = WAL_HEADER_BYTES + 24 + 4096;
/** Longer than a read of ours takes. */
const READER_GRACE_MS = 40;

/**
 * The database file itself, which other threads and processes have open too.
 *
 * libsql's SQLite has the WAL-reset bug (https://sqlite.org/wal.html#walresetbug): if a commit starts the
 * WAL over just as a checkpoint begins, the checkpoint marks pages as copied that never are. Starting the
 * WAL over takes the write lock, so no checkpoint here runs while another could take that lock:
 * - Automatic checkpoints, which follow the release of the lock, are off.
 * - `checkpoint` holds the lock on one connection while a second one copies. The FULL, RESTART and
 *   TRUNCATE modes are no substitute: when the lock is busy they copy without it.
 * - SQLite checkpoints on closing only under an exclusive lock, which any other connection prevents.
 */
export class SharedFile implements OpenFile {
  readonly #path: string;
  readonly #connection: Connection;
  readonly #identity: string | undefined;
  /** The identities of the -wal and the -shm, by path. */
  readonly #companions = new Map<string, string | undefined>();
  #overgrownWal = { header: "", bytes: 0 };

  constructor(path: string) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const gitignore = join(dirname(path), ".gitignore");
    if (!existsSync(gitignore)) writeFileSync(gitignore, "/afterloop.db*\n/.gitignore\n");
    // Creates the file, so that its identity is known from before it is opened.
    if (!existsSync(path)) new Connection(path).close();
    this.#path = path;
    this.#identity = identityOf(path);
    this.#connection = new Connection(path);
    try {
      this.#connection.exec(`
        PRAGMA wal_autocheckpoint = 0; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        PRAGMA journal_size_limit = ${WAL_LIMIT_BYTES}`);
      this.#connection.migrate(path);
      for (const name of [`${path}-wal`, `${path}-shm`]) this.#companions.set(name, identityOf(name));
      this.checkInPlace();
    } catch (error) {
      this.#connection.close();
      throw error;
    }
  }

  read<Result>(work: Work<Result>): Result {
    return this.#connection.read(work);
  }

  write<Result>(work: Work<Result>): Result {
    // Before the commit, since it takes a commit to start the WAL over, and SQLite forgets a checkpoint
    // when the last process exits without closing.
    this.#limitWal();
    this.checkInPlace();
    const result = this.#connection.write(work);
    this.checkInPlace();
    return result;
  }

  /**
   * Copies the WAL into the file, as far as readers allow. With a grace, the reads that hold up the copy
   * get that long to end, and then so do those that would keep the next commit from starting the WAL over.
   */
  checkpoint(graceMs = 0): void {
    const copier = new Connection(this.#path);
    try {
      this.checkInPlace();
      this.#connection.write(() => {
        for (let passes = graceMs > 0 ? 2 : 1; passes > 0; passes--) {
          copier.exec("PRAGMA wal_checkpoint(PASSIVE)");
          if (graceMs > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, graceMs);
        }
      });
    } finally {
      copier.close();
    }
  }

  /** Writes every page anew from the live rows. The old pages stay until the WAL is emptied. */
  vacuum(): void {
    // libsql would build the new pages in memory.
    this.#connection.exec("PRAGMA temp_store = FILE");
    try {
      this.#connection.exec("VACUUM");
    } finally {
      this.#connection.exec("PRAGMA temp_store = DEFAULT");
    }
  }

  /** Leaves nothing in the WAL but the file's first page, which holds no rows. */
  emptyWal(): void {
    this.checkpoint(READER_GRACE_MS);
    this.#connection.exec("PRAGMA journal_size_limit = 0");
    try {
      // Changes nothing, but is a commit.
      this.#connection.write((sql) =>
        this.#connection.exec(`PRAGMA user_version = ${sql.all("PRAGMA user_version")[0]?.[0]}`),
      );
    } finally {
      this.#connection.exec(`PRAGMA journal_size_limit = ${WAL_LIMIT_BYTES}`);
    }
    if (sizeOf(`${this.#path}-wal`) > ONE_PAGE_WAL_BYTES)
      throw new Busy("deleted data is still in its files, because another process keeps reading them");
  }

  isStale(): boolean {
    return identityOf(this.#path) !== this.#identity;
  }

  /** SQLite leaves the -wal and -shm of a stale file alone, since their names may be another file's by now. */
  close(): void {
    this.#connection.close();
  }

  /** Once stale: a -wal that is still this file's would be applied to the file that took its place. */
  removeCompanions(): void {
    for (const [name, identity] of this.#companions) {
      if (identityOf(name) === identity) rmSync(name, { force: true });
    }
  }

  /** Throws unless a process that opened the path now would see what this one commits. */
  checkInPlace(): void {
    if (this.isStale()) throw new Busy("it was deleted or replaced");
    for (const [name, identity] of this.#companions) {
      if (identityOf(name) !== identity)
        throw new Busy(`${name} was deleted or replaced while in use; restart this process`);
    }
  }

  /** Reads that always overlap would let the WAL grow for ever, so they get a grace as it grows. */
  #limitWal(): void {
    const bytes = sizeOf(`${this.#path}-wal`);
    if (bytes <= WAL_LIMIT_BYTES) return;
    const header = walHeaderOf(this.#path);
    if (header !== this.#overgrownWal.header) this.#overgrownWal = { header, bytes };
    const isHeldUp = bytes > this.#overgrownWal.bytes + WAL_LIMIT_BYTES;
    this.checkpoint(isHeldUp ? READER_GRACE_MS : 0);
    if (isHeldUp) this.#overgrownWal.bytes = bytes;
  }
}
