import { invalid, readText } from "./layers.js";
import type { SettingsFile } from "./schema.js";

export interface StreamingSettings {
  namespace: string;
  kafka: {
    brokers: string[];
    /** PEM text. */
    tls?: { ca?: string; cert?: string; key?: string };
    sasl?: SettingsFile["kafka"]["sasl"];
    partitions: number;
    replicationFactor: number;
    sessionTimeoutMs: number;
  };
  registry: { url: string; username?: string; password?: string };
  redis: { url: string; sentinel?: { name: string; hosts: { host: string; port: number }[] } };
}

/** Undefined selects the embedded backend. With only some of the addresses, events would go astray. */
export function streamingSettings(
  { namespace, kafka, registry, redis }: Pick<SettingsFile, "namespace" | "kafka" | "registry" | "redis">,
  pathOf: (setting: string, path: string) => string,
): StreamingSettings | undefined {
  if (!kafka.brokers && !registry.url && !redis.url) return undefined;
  if (!kafka.brokers || !registry.url || !redis.url) {
    const missing = [
      !kafka.brokers && "AFTERLOOP_KAFKA_BROKERS (kafka.brokers)",
      !registry.url && "AFTERLOOP_REGISTRY_URL (registry.url)",
      !redis.url && "AFTERLOOP_REDIS_URL (redis.url)",
    ];
    throw invalid(
      `the streaming backend needs three addresses; also set ${missing.filter(Boolean).join(" and ")}`,
    );
  }
  const [ca, cert, key] = (["ca_file", "cert_file", "key_file"] as const).map(
    (name) => kafka[name] && readText(pathOf(`kafka.${name}`, kafka[name])),
  );
  return {
    namespace,
    kafka: {
      brokers: kafka.brokers,
      tls: (kafka.tls ?? Boolean(ca || cert)) ? { ca, cert, key } : undefined,
      sasl: kafka.sasl,
      partitions: kafka.partitions,
      replicationFactor: kafka.replication_factor ?? -1,
      sessionTimeoutMs: kafka.session_timeout_ms,
    },
    registry: { ...registry, url: registry.url },
    redis: redisSettings(redis.url, redis.sentinel),
  };
}

export function redisSettings(
  url: string,
  sentinel?: { name: string; hosts: string | string[] },
): StreamingSettings["redis"] {
  const addresses = [...String(sentinel?.hosts).matchAll(/([\w.-]+):(\d+)/g)];
  const hosts = addresses.map(([, host = "", port]) => ({ host, port: Number(port) }));
  return { url, sentinel: sentinel && { name: sentinel.name, hosts } };
}
