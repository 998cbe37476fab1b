import { overruledWarning, type Settings } from "@afterloop/config";
import { AfterloopError } from "@afterloop/events";
import { type Log, type Logger, type Ports, type Store, withDeadline } from "@afterloop/projection";
import { createLogger } from "./logger.js";
import { SnapshotKeeper } from "./snapshot/index.js";

/** Opening a connection takes about this many round trips where a read takes one. */
const ROUND_TRIPS_TO_CONNECT = 3;

export interface Backend {
  kind: "embedded" | "streaming";
  settings: Settings;
  logger: Logger;
  store: Store;
  /** Loads the log's driver on first use, so that a process which only reads views never pays for it. */
  ports(): Promise<Ports>;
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
  if (!streaming) {
    const { openSqlite } = await import("@afterloop/sqlite");
    const { log, store } = openSqlite(settings.data, settings.publishTimeoutMs);
    const snapshots = new SnapshotKeeper({ data }, store);
    const ports = { log, store, logger, onViews: snapshots.onViews };
    const close = (): Promise<void> => snapshots.handOver(project, readDeadlineMs).then(() => log.close());
    return { kind: "embedded", settings, logger, store, ports: async () => ports, close };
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
    async close() {
      closed = true;
      if (log) await snapshots.handOver(project, readDeadlineMs);
      await store.close();
      await (await log)?.close();
    },
  };
}
