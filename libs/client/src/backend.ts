import { overruledWarning, type Settings } from "@afterloop/config";
import { AfterloopError } from "@afterloop/events";
import {
  Crew,
  type Log,
  type Logger,
  type Ports,
  recipeOf,
  type Store,
  withDeadline,
} from "@afterloop/projection";
import { createLogger } from "./logger.js";
import { allProjections } from "./projections.js";
import { SnapshotKeeper } from "./snapshot/index.js";
import { Threads } from "./threads.js";

/** Opening a connection takes about this many round trips where a read takes one. */
const ROUND_TRIPS_TO_CONNECT = 3;

export interface Backend {
  kind: "embedded" | "streaming";
  settings: Settings;
  logger: Logger;
  store: Store;
  /** Loads the log's driver on first use, so that a process which only reads views never pays for it. */
  ports(): Promise<Ports>;
  /** Who folds a backlog: worker threads, and this one if it has nothing else to do and `joinsIn`. */
  crew(options: { joinsIn: boolean }): Crew;
  close(): Promise<void>;
}

/** Succeeds while the servers are down: each later call finds that out for itself. */
export async function openBackend(
  settings: Settings,
  logger: Logger = createLogger(settings.logLevel),
): Promise<Backend> {
  const { streaming, data, project, readDeadlineMs } = settings;
  const warning = overruledWarning(settings);
  if (warning) logger.warn({}, warning);
  const threads = new Threads(settings);
  if (!streaming) {
    const { openSqlite } = await import("@afterloop/sqlite");
    const fingerprints = allProjections(settings).map((projection) => recipeOf(projection).fingerprint);
    const { log, store, isReadOnly } = openSqlite(data, settings.publishTimeoutMs, fingerprints);
    const snapshots = new SnapshotKeeper({ data }, store);
    const ports = { log, store, logger, onViews: snapshots.onViews };
    return {
      ...{ kind: "embedded", settings, logger, store },
      ports: async () => ports,
      // In a read-only folder, each thread would fold into a copy of its own.
      crew: ({ joinsIn }) => new Crew(isReadOnly() ? [] : threads.hire(), joinsIn),
      async close() {
        await threads.close();
        await snapshots.handOver(project, readDeadlineMs);
        await log.close();
      },
    };
  }

  const { RedisStore } = await import("@afterloop/redis");
  const store = new RedisStore(streaming.redis, streaming.namespace);
  await withDeadline(store.attempted, ROUND_TRIPS_TO_CONNECT * settings.readDeadlineMs, () => {});
  const snapshots = new SnapshotKeeper({ data, ...streaming }, store);
  let log: Promise<Log> | undefined;
  let closed = false;
  return {
    kind: "streaming",
    settings,
    logger,
    store,
    async ports() {
      if (closed) throw new AfterloopError("CLOSED", "the connection is closed");
      log ??= import("@afterloop/kafka").then(
        ({ KafkaLog }) => new KafkaLog({ ...streaming, timeoutMs: settings.publishTimeoutMs }, logger),
      );
      return { log: await log, store, logger, onViews: snapshots.onViews };
    },
    crew: ({ joinsIn }) => new Crew(threads.hire(), joinsIn),
    async close() {
      closed = true;
      await threads.close();
      if (log) await snapshots.handOver(project, readDeadlineMs);
      await store.close();
      await (await log)?.close();
    },
  };
}
