import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { type Kafka, startKafka } from "./kafka.js";
import { startRedis } from "./redis.js";
import { startRegistry } from "./registry.js";
import type { Server } from "./server.js";

export interface Servers {
  /** The three variables that select the streaming backend. */
  env: Record<"AFTERLOOP_KAFKA_BROKERS" | "AFTERLOOP_REGISTRY_URL" | "AFTERLOOP_REDIS_URL", string>;
  secureKafka?: Kafka["secure"];
  stop(): Promise<void>;
}

export interface LocalServers extends Servers {
  folder: string;
  kafka: Server;
  registry: Server;
  redis: Server;
}

/** Data goes to `folder` and stays there; without one, to a temporary folder that `stop` removes. */
export async function startLocalServers(
  options: { folder?: string; secure?: boolean } = {},
): Promise<LocalServers> {
  const folder = options.folder
    ? resolve(options.folder)
    : await mkdtemp(join(tmpdir(), "afterloop-servers-"));
  await mkdir(folder, { recursive: true });
  const starting = [startKafka(folder, options), startRegistry(folder), startRedis(folder)] as const;
  const settled = await Promise.allSettled(starting);
  const stop = async (): Promise<void> => {
    const signal = options.folder ? "SIGTERM" : "SIGKILL";
    await Promise.all(
      settled.map((result) => result.status === "fulfilled" && result.value.server.stop(signal)),
    );
    if (!options.folder) await rm(folder, { recursive: true, force: true });
  };
  if (settled.some(({ status }) => status === "rejected")) await stop();

  const [kafka, registry, redis] = await Promise.all(starting);
  return {
    env: {
      AFTERLOOP_KAFKA_BROKERS: kafka.brokers,
      AFTERLOOP_REGISTRY_URL: registry.url,
      AFTERLOOP_REDIS_URL: redis.url,
    },
    secureKafka: kafka.secure,
    folder,
    kafka: kafka.server,
    registry: registry.server,
    redis: redis.server,
    stop,
  };
}
