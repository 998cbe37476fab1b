import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { messageOf } from "@afterloop/events";
import { Connection, type Work } from "./connection.js";
import { Busy, identityOf, type OpenFile, sizeOf, versionOf } from "./file.js";
import { MIGRATIONS } from "./migrations.js";

/** All but the log and its schemas, which are never changed here. Tables come before their indexes. */
const DERIVED_TABLES = `
  SELECT type, name, sql FROM disk.sqlite_schema
  WHERE tbl_name NOT IN ('log', 'schemas') AND sql IS NOT NULL ORDER BY type DESC`;

/**
 * Stands in for a database on a full disk, and needs no room on any. The log is read where it is. The first write
 * copies the state and the views into memory, where they then change: SQLite looks for a table there first.
 */
export class Overlay implements OpenFile {
  /** Why the file itself cannot be written. */
  readonly cause: unknown;
  readonly #path: string;
  readonly #identity: string | undefined;
  /** Set if the file is read without locks, and so must not change. */
  readonly #version: string | undefined;
  readonly #connection = new Connection(":memory:");
  #hasCopied = false;

  constructor(path: string, cause: unknown) {
    this.cause = cause;
    this.#path = path;
    this.#identity = identityOf(path);
    // Opening a WAL database writes its index to the -shm. With `readonly_shm`, SQLite builds that in memory
    // unless a writer keeps one, but both files must exist. A database with no WAL is whole by itself.
    const hasWal = sizeOf(`${path}-wal`) > 0 || ["-wal", "-shm"].every((end) => existsSync(path + end));
    this.#version = hasWal ? undefined : versionOf(path);
    const url = `${pathToFileURL(path)}?${hasWal ? "mode=ro&readonly_shm=1" : "immutable=1"}`;
    try {
      this.#checked(() => {
        const source = sizeOf(path) > 0 ? url.replaceAll("'", "%27") : ":memory:";
        this.#connection.exec(`PRAGMA temp_store = MEMORY; ATTACH '${source}' AS disk`);
        const format = this.#connection.read((sql) => sql.all<[number]>("PRAGMA disk.user_version")[0]?.[0]);
        if (format === MIGRATIONS.length) return;
        this.#copyDerived();
        this.#connection.exec(`PRAGMA user_version = ${format}`);
        this.#connection.migrate(path);
      });
    } catch (error) {
      this.close();
      throw error;
    }
  }

  read<Result>(work: Work<Result>): Result {
    return this.#checked(() => this.#connection.read(work));
  }

  write<Result>(work: Work<Result>): Result {
    if (!this.#hasCopied) this.#checked(() => this.#copyDerived());
    return this.#connection.write(work);
  }

  isStale(): boolean {
    if (identityOf(this.#path) !== this.#identity) return true;
    return this.#version !== undefined && versionOf(this.#path) !== this.#version;
  }

  /** Lets go of the file at once. Until then, SQLite would open its -shm read-only for all of this process. */
  close(): void {
    try {
      this.#connection.exec("DETACH disk");
    } catch {
      // It was never attached.
    }
    this.#connection.close();
  }

  #copyDerived(): void {
    this.#connection.read((sql) => {
      for (const [type, name, create] of sql.all<[string, string, string]>(DERIVED_TABLES)) {
        this.#connection.exec(create);
        if (type === "table") this.#connection.exec(`INSERT INTO main.${name} SELECT * FROM disk.${name}`);
      }
    });
    // These were compiled for the tables on disk.
    this.#connection.forgetStatements();
    this.#hasCopied = true;
  }

  #checked<Result>(work: () => Result): Result {
    try {
      const result = work();
      if (!this.isStale()) return result;
    } catch (error) {
      // While another process opens the file, the WAL's index is neither usable nor ours to mend.
      if (!this.isStale() && !/readonly database|locking protocol/.test(messageOf(error))) throw error;
    }
    throw new Busy("it changed while it was read");
  }
}
