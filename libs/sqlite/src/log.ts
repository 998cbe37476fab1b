import { setTimeout as sleep, setImmediate as yieldToEventLoop } from "node:timers/promises";
import { Codec, type SchemaRegistry, type Topic } from "@afterloop/events";
import type { Extent, FollowOptions, Log, LogReader, LogRecord, NewRecord } from "@afterloop/projection";
import type { Database, Sql } from "./database.js";

/** Small, because the fold of one batch holds the event loop of an agent's own process. */
const RECORDS_PER_BATCH = 1000;
const IDLE_POLL_MS = 200;

/** The log in a table. Each topic has a single partition. */
export class SqliteLog implements Log {
  readonly codec: Codec;
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    this.codec = new Codec(schemaTable(database));
  }

  async setUp(): Promise<void> {
    await this.extents("pipeline");
  }

  append(records: readonly NewRecord[]): Promise<void> {
    return this.#database.write("LOG_UNAVAILABLE", (sql) => {
      const now = Date.now();
      const ends = new Map<Topic, number>();
      for (const { topic, key, value } of records) {
        const position = ends.get(topic) ?? endOf(sql, topic);
        sql.run("INSERT INTO log VALUES (?, ?, ?, ?, ?)", topic, position, key, value, now);
        ends.set(topic, position + 1);
      }
    });
  }

  extents(topic: Topic): Promise<Extent[]> {
    return this.#database.read("LOG_UNAVAILABLE", (sql) => [{ start: 0, end: endOf(sql, topic) }]);
  }

  partitionOf(): number {
    return 0;
  }

  async follow(topic: Topic, reader: LogReader, { signal }: FollowOptions): Promise<void> {
    let from = await reader.position(0);
    while (!signal.aborted) {
      const records = await this.#read(topic, from);
      const last = records.at(-1);
      if (last) {
        from = await reader.receive({ partition: 0, from, to: last.offset + 1, records });
        await yieldToEventLoop();
      } else {
        await sleep(IDLE_POLL_MS);
        if (!signal.aborted) from = await reader.position(0);
      }
    }
  }

  async close(): Promise<void> {
    this.#database.close();
  }

  #read(topic: Topic, from: number): Promise<LogRecord[]> {
    return this.#database.read("LOG_UNAVAILABLE", (sql) =>
      sql
        .all<[number, string, Buffer | null, number]>(
          "SELECT position, key, value, appended_at FROM log WHERE topic = ? AND position >= ? ORDER BY position LIMIT ?",
          topic,
          from,
          RECORDS_PER_BATCH,
        )
        .map(([offset, key, value, timestamp]) => ({ offset, key, value, timestamp })),
    );
  }
}

function endOf(sql: Sql, topic: Topic): number {
  const [row] = sql.all<[number | null]>("SELECT max(position) FROM log WHERE topic = ?", topic);
  return (row?.[0] ?? -1) + 1;
}

/** The writers' schemas live in the log's own file, so that any later version can decode it. */
function schemaTable(database: Database): SchemaRegistry {
  return {
    async idOf(_topic, schema) {
      const json = JSON.stringify(schema);
      const find = (sql: Sql): number | undefined =>
        sql.all<[number]>("SELECT id FROM schemas WHERE schema = ?", json)[0]?.[0];
      return (
        (await database.read("LOG_UNAVAILABLE", find)) ??
        database.write("LOG_UNAVAILABLE", (sql) => {
          sql.run("INSERT OR IGNORE INTO schemas (schema) VALUES (?)", json);
          return find(sql) as number;
        })
      );
    },
    schemaOf: (id) =>
      database.read("LOG_UNAVAILABLE", (sql) => {
        const [row] = sql.all<[string]>("SELECT schema FROM schemas WHERE id = ?", id);
        return row && JSON.parse(row[0]);
      }),
  };
}
