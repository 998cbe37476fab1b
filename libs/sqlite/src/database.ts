import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AfterloopError, type ErrorCode, messageOf } from "@afterloop/events";
import Sqlite from "libsql";
import { MIGRATIONS } from "./migrations.js";

export type Parameter = string | number | Buffer | null;

/** Rows are arrays, in the order of the selected columns. */
export interface Sql {
  all<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Row[];
  run(sql: string, ...parameters: Parameter[]): void;
}

/**
 * One SQLite file that many processes share. SQLite's own busy handler would block the host's event
 * loop, so a locked file is waited for with timers instead.
 */
export class Database {
  readonly path: string;
  readonly #folder: string;
  readonly #lockTimeoutMs: number;
  readonly #statements = new Map<string, Sqlite.Statement<[Parameter[]]>>();
  #connection: Sqlite.Database | undefined;
  #closed = false;

  constructor(folder: string, lockTimeoutMs: number) {
    this.path = join(folder, "afterloop.db");
    this.#folder = folder;
    this.#lockTimeoutMs = lockTimeoutMs;
  }

  /** Runs `work` on one snapshot. Never waits for a writer. */
  read<Result>(code: ErrorCode, work: (sql: Sql) => Result): Promise<Result> {
    return this.#transaction("BEGIN", code, work);
  }

  /** Resolves once the change is on disk. */
  write<Result>(code: ErrorCode, work: (sql: Sql) => Result): Promise<Result> {
    return this.#transaction("BEGIN IMMEDIATE", code, work);
  }

  close(): void {
    this.#closed = true;
    this.#statements.clear();
    this.#connection?.close();
    this.#connection = undefined;
  }

  async #transaction<Result>(begin: string, code: ErrorCode, work: (sql: Sql) => Result): Promise<Result> {
    const deadline = Date.now() + this.#lockTimeoutMs;
    for (let attempt = 1; ; attempt++) {
      if (this.#closed) throw new AfterloopError("CLOSED", "the database is closed");
      try {
        this.#connection ??= this.#open();
        const connection = this.#connection;
        return inTransaction(connection, begin, () => work(this.#sql(connection)));
      } catch (error) {
        if (error instanceof AfterloopError) throw error;
        if (!isBusy(error) || Date.now() >= deadline) {
          throw new AfterloopError(code, `cannot use ${this.path}: ${messageOf(error)}`, { cause: error });
        }
      }
      await sleep(Math.random() * Math.min(2 * attempt, 20));
    }
  }

  #sql(connection: Sqlite.Database): Sql {
    const prepared = (sql: string, returnsRows: boolean): Sqlite.Statement<[Parameter[]]> => {
      let statement = this.#statements.get(sql);
      if (!statement) {
        statement = connection.prepare<[Parameter[]]>(sql);
        if (returnsRows) statement.raw();
        this.#statements.set(sql, statement);
      }
      return statement;
    };
    return {
      all: <Row>(sql: string, ...parameters: Parameter[]) => prepared(sql, true).all(parameters) as Row[],
      run: (sql, ...parameters) => void prepared(sql, false).run(parameters),
    };
  }

  #open(): Sqlite.Database {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const gitignore = join(this.#folder, ".gitignore");
    if (!existsSync(gitignore)) writeFileSync(gitignore, "/afterloop.db*\n/.gitignore\n");
    const connection = new Sqlite(this.path, { timeout: 0 });
    try {
      connection.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
      if (this.#formatOf(connection) < MIGRATIONS.length) {
        inTransaction(connection, "BEGIN IMMEDIATE", () => {
          for (const migration of MIGRATIONS.slice(this.#formatOf(connection))) connection.exec(migration);
          connection.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
        });
      }
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  #formatOf(connection: Sqlite.Database): number {
    const [[format]] = connection.prepare("PRAGMA user_version").raw().all() as [[number]];
    if (format <= MIGRATIONS.length) return format;
    throw new AfterloopError(
      "UNSUPPORTED_DATA",
      `${this.path} was written by a newer Afterloop; upgrade to open it`,
    );
  }
}

function inTransaction<Result>(connection: Sqlite.Database, begin: string, work: () => Result): Result {
  connection.exec(begin);
  try {
    const result = work();
    connection.exec("COMMIT");
    return result;
  } catch (error) {
    // SQLite rolls back by itself on some errors, a full disk among them.
    if (connection.inTransaction) connection.exec("ROLLBACK");
    throw error;
  }
}

function isBusy(error: unknown): boolean {
  return /database (table )?is locked/.test(messageOf(error));
}
