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

/** Node sends no server name unless it is told one, and proxies route by it. */
const serverNameOf = (host: string): ConnectionOptions =>
  isIP(host.replace(/[[\]]/g, "")) ? {} : { servername: host };

function addressIn(key: string): Address {
  const colon = key.lastIndexOf(":");
  return { host: key.slice(0, colon), port: Number(key.slice(colon + 1)) };
}

export function clientFor({ url, ca, sentinel, cluster }: RedisSettings): Client {
  const { protocol, hostname, username, password } = new URL(url);
  const tls: ConnectionOptions | undefined = protocol === "rediss:" ? { ca } : undefined;
  const tlsTo = (host: string): ConnectionOptions | undefined => tls && { ...tls, ...serverNameOf(host) };
  // For a node that it finds, ioredis connects with all that `natMap` gives. A Cluster reads that as the
  // node's options; Sentinel reads it as TLS options, and lays `tls` over it, so `tls` must hold no name.
  if (cluster) {
    const nodeAt = (address: Address): Address & { tls?: ConnectionOptions } => ({
      ...address,
      tls: tlsTo(address.host),
    });
    return new Cluster(cluster.map(nodeAt), {
      natMap: (key) => nodeAt(addressIn(key)),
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
  return new Redis(url, {
    ...TIMEOUTS,
    tls: sentinel ? tls : tlsTo(hostname),
    ...(sentinel && {
      name: sentinel.name,
      sentinels: sentinel.hosts,
      sentinelPassword: sentinel.password,
      sentinelTLS: tls,
      natMap: (key: string) => ({ ...addressIn(key), ...serverNameOf(addressIn(key).host) }),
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
