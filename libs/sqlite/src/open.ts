import type { Log, Store } from "@afterloop/projection";
import { Database } from "./database.js";
import { SqliteLog } from "./log.js";
import { SqliteStore } from "./store.js";

/** Touches the folder on first use. The two share a connection: closing either closes both. */
export function openSqlite(folder: string, lockTimeoutMs: number): { log: Log; store: Store } {
  const database = new Database(folder, lockTimeoutMs);
  return { log: new SqliteLog(database), store: new SqliteStore(database) };
}
