import type { Change, Checkpoint, LaneId, Store, ViewId } from "@afterloop/projection";
import type { Database, Sql } from "./database.js";

// A call into the driver costs more than a row does, so rows travel as one JSON parameter.
const LOAD_STATE = `
  SELECT json_group_array(
    (SELECT state.value FROM state WHERE lane = ?1 AND project = ?2 AND state.key = wanted.value))
  FROM json_each(?3) AS wanted`;
const SAVE_STATE = `
  INSERT OR REPLACE INTO state SELECT ?1, ?2, value ->> 0, value ->> 1 FROM json_each(?3)`;
const DELETE_STATE = `
  DELETE FROM state WHERE lane = ?1 AND project = ?2 AND key IN (SELECT value FROM json_each(?3))`;

function nameOf({ projection, partition }: LaneId): string {
  return `${projection}:${partition}`;
}

export class SqliteStore implements Store {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  checkpoint(lane: LaneId): Promise<Checkpoint | undefined> {
    return this.#read((sql) => checkpointOf(sql, nameOf(lane)));
  }

  load(lane: LaneId, stamp: string, keys: [string, string[]][]): Promise<(string | null)[][] | undefined> {
    const name = nameOf(lane);
    return this.#read((sql) => {
      if (checkpointOf(sql, name)?.stamp !== stamp) return undefined;
      return keys.map(([project, wanted]) => {
        const [[values]] = sql.all<[string]>(LOAD_STATE, name, project, JSON.stringify(wanted)) as [[string]];
        return JSON.parse(values);
      });
    });
  }

  commit(lane: LaneId, stamp: string | undefined, change: Change): Promise<boolean> {
    const name = nameOf(lane);
    return this.#database.write("STORE_UNAVAILABLE", (sql) => {
      if (checkpointOf(sql, name)?.stamp !== stamp) return false;
      apply(sql, name, change);
      return true;
    });
  }

  views(lane: LaneId): Promise<ViewId[]> {
    return this.#read((sql) =>
      sql
        .all<[string, string]>("SELECT project, name FROM views WHERE lane = ?", nameOf(lane))
        .map(([project, view]) => ({ project, view })),
    );
  }

  projects(lane: LaneId): Promise<string[]> {
    return this.#read((sql) =>
      sql.all<[string]>("SELECT DISTINCT project FROM views WHERE lane = ?", nameOf(lane)).flat(),
    );
  }

  deadLetters(lane: LaneId, limit: number): Promise<{ count: number; letters: string[] }> {
    const name = nameOf(lane);
    return this.#read((sql) => ({
      count: sql.all<[number]>("SELECT count(*) FROM dead_letters WHERE lane = ?", name)[0]?.[0] ?? 0,
      letters: sql
        .all<[string]>(
          "SELECT letter FROM dead_letters WHERE lane = ? ORDER BY position LIMIT ?",
          name,
          limit,
        )
        .flat(),
    }));
  }

  view(project: string, view: string): Promise<string | undefined> {
    return this.#read(
      (sql) =>
        sql.all<[string | null]>(
          "SELECT json FROM views WHERE project = ? AND name = ?",
          project,
          view,
        )[0]?.[0] ?? undefined,
    );
  }

  async close(): Promise<void> {
    this.#database.close();
  }

  #read<Result>(work: (sql: Sql) => Result): Promise<Result> {
    return this.#database.read("STORE_UNAVAILABLE", work);
  }
}

function checkpointOf(sql: Sql, lane: string): Checkpoint | undefined {
  const [row] = sql.all<[string]>("SELECT checkpoint FROM checkpoints WHERE lane = ?", lane);
  return row && JSON.parse(row[0]);
}

function apply(sql: Sql, lane: string, change: Change): void {
  if (change.clear) {
    sql.run("DELETE FROM state WHERE lane = ?", lane);
    sql.run("DELETE FROM dead_letters WHERE lane = ?", lane);
  }
  for (const [project, entries] of change.state ?? []) {
    const saved = [...entries].filter(([, value]) => value !== null);
    const deleted = [...entries.keys()].filter((key) => entries.get(key) === null);
    if (saved.length > 0) sql.run(SAVE_STATE, lane, project, JSON.stringify(saved));
    if (deleted.length > 0) sql.run(DELETE_STATE, lane, project, JSON.stringify(deleted));
  }
  for (const { project, view, json } of change.views ?? []) {
    if (json === undefined)
      sql.run("INSERT OR IGNORE INTO views VALUES (?, ?, ?, NULL)", project, view, lane);
    else if (json === null) sql.run("DELETE FROM views WHERE project = ? AND name = ?", project, view);
    else sql.run("INSERT OR REPLACE INTO views VALUES (?, ?, ?, ?)", project, view, lane, json);
  }
  for (const { project, view } of change.unlisted ?? [])
    sql.run("DELETE FROM views WHERE project = ? AND name = ? AND json IS NULL", project, view);
  for (const [offset, letter] of change.deadLetters ?? []) {
    if (letter === null) sql.run("DELETE FROM dead_letters WHERE lane = ? AND position = ?", lane, offset);
    else sql.run("INSERT OR REPLACE INTO dead_letters VALUES (?, ?, ?)", lane, offset, letter);
  }
  sql.run("INSERT OR REPLACE INTO checkpoints VALUES (?, ?)", lane, JSON.stringify(change.checkpoint));
}
