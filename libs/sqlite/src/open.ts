import type { Log, Store } from "@afterloop/projection";
import { Database } from "./database.js";
import { SqliteLog } from "./log.js";
import { isReadOnly } from "./private-copy.js";
import { SqliteStore } from "./store.js";

/** Touches the folder on first use. The two share a connection: closing either closes both. Views come from the generations with these fingerprints, once they are built. */
export function openSqlite(
  folder: string,
  lockTimeoutMs: number,
  fingerprints: () => string = () => "",
): { log: Log; store: Store; isPrivate(): boolean } {
  const database = new Database(folder, lockTimeoutMs);
  return {
    log: new SqliteLog(database),
    store: new SqliteStore(database, fingerprints),
    // Then no other thread or process sees what this one folds.
    isPrivate: () => database.unsaved !== undefined || isReadOnly(database.path),
  };
}
