import { pathToFileURL } from "node:url";
import Sqlite from "libsql";

/** Longer than its owner holds an exclusive lock for, as it opens or closes the file. */
const LOCK_TIMEOUT_MS = 5000;

/**
 * Another program's database, which that program may be writing. Each query is a read of its own, and gives
 * rows as arrays. libsql ignores its `readonly` option; the URI's mode also keeps a close from checkpointing.
 */
export function openForeignDatabase(path: string): {
  query(sql: string, ...parameters: (string | number)[]): unknown[][];
  close(): void;
} {
  const sqlite = new Sqlite(`${pathToFileURL(path)}?mode=ro`, { timeout: LOCK_TIMEOUT_MS });
  const statements = new Map<string, Sqlite.Statement<[unknown[]]>>();
  return {
    query(sql, ...parameters) {
      const statement = statements.get(sql) ?? sqlite.prepare<[unknown[]]>(sql).raw();
      statements.set(sql, statement);
      return statement.all(parameters) as unknown[][];
    },
    close: () => void sqlite.close(),
  };
}
