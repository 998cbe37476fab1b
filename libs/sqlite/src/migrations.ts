/** Append only: entry N takes a file from format N to N + 1. */
export const MIGRATIONS = [
  `CREATE TABLE log (
     topic TEXT NOT NULL, position INTEGER NOT NULL, key TEXT NOT NULL, value BLOB, appended_at INTEGER NOT NULL,
     PRIMARY KEY (topic, position)) WITHOUT ROWID;
   CREATE TABLE schemas (id INTEGER PRIMARY KEY, schema TEXT NOT NULL UNIQUE);
   CREATE TABLE checkpoints (lane TEXT PRIMARY KEY, checkpoint TEXT NOT NULL) WITHOUT ROWID;
   CREATE TABLE state (
     lane TEXT NOT NULL, project TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
     PRIMARY KEY (lane, project, key)) WITHOUT ROWID;
   CREATE TABLE views (project TEXT NOT NULL, name TEXT NOT NULL, lane TEXT NOT NULL, json TEXT, PRIMARY KEY (project, name));
   CREATE TABLE dead_letters (
     lane TEXT NOT NULL, position INTEGER NOT NULL, letter TEXT NOT NULL, PRIMARY KEY (lane, position)) WITHOUT ROWID;`,
];
