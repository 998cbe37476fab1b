import { isIP } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { Cluster, Redis } from "ioredis";

type Address = { host: string; port: number };

export interface RedisSettings {
  /** With Sentinel or a Cluster, it gives only the credentials, the database and whether to use TLS. */
  url: string;
  /** PEM text. */
  ca?: string;
  sentinel?: { name: string; hosts: Address[]; password?: string };
  cluster?: Address[];
}

export type Client = Redis | Cluster;

/** A server that is silent for this long is taken for dead, and the connection is made again. */
const SILENCE_MS = 10_000;
/** A shorter wait for one Sentinel or node, since another can answer. */
const DISCOVERY_MS = 2000;
const TIMEOUTS = { connectTimeout: SILENCE_MS, socketTimeout: SILENCE_MS, disconnectTimeout: 0 };

const pauseBefore = (attempt: number): number => Math.min(attempt * 100, 1000);

export function addressOf({ url, sentinel, cluster }: RedisSettings): string {
  if (cluster) return cluster.map(({ host, port }) => `${host}:${port}`).join(", ");
  return sentinel ? `the Sentinel group ${sentinel.name}` : new URL(url).host;
}

export function clientFor({ url, ca, sentinel, cluster }: RedisSettings): Client {
  const { protocol, hostname, username, password } = new URL(url);
  const tls: ConnectionOptions | undefined = protocol === "rediss:" ? { ca } : undefined;
  if (cluster) {
    return new Cluster(cluster, {
      enableOfflineQueue: false,
      clusterRetryStrategy: pauseBefore,
      maxRedirections: 4,
      slotsRefreshTimeout: DISCOVERY_MS,
      // A certificate names the host, and not the address that it resolves to.
      dnsLookup: (host, found) => found(null, host),
      redisOptions: {
        ...TIMEOUTS,
        tls,
        autoResendUnfulfilledCommands: false,
        username: decodeURIComponent(username) || undefined,
        password: decodeURIComponent(password) || undefined,
      },
    });
  }
  // Node sends no server name unless it is told one, and proxies route by it.
  const named =
    tls && !sentinel && !isIP(hostname.replace(/[[\]]/g, "")) ? { ...tls, servername: hostname } : tls;
  return new Redis(url, {
    ...TIMEOUTS,
    tls: named,
    ...(sentinel && {
      name: sentinel.name,
      sentinels: sentinel.hosts,
      sentinelPassword: sentinel.password,
      sentinelTLS: tls,
      enableTLSForSentinelMode: Boolean(tls),
      sentinelRetryStrategy: pauseBefore,
      sentinelCommandTimeout: DISCOVERY_MS,
      // An old primary that is cut off from the others would go on taking writes.
      failoverDetector: true,
    }),
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    retryStrategy: pauseBefore,
    // After a failover the old primary is a replica.
    reconnectOnError: (error) => error.message.startsWith("READONLY"),
  });
}
