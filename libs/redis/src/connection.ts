import { AfterloopError, messageOf } from "@afterloop/events";
import { Redis } from "ioredis";

export interface RedisSettings {
  url: string;
  /** With Sentinel, the URL gives only the credentials and the database number. */
  sentinel?: { name: string; hosts: { host: string; port: number }[] };
}

/** A server that is silent for this long is taken for dead, and the connection is made again. */
const SILENCE_MS = 10_000;

/**
 * A connection that never queues: while Redis is away, commands fail at once. It reconnects in the
 * background until it is closed.
 */
export class Connection {
  readonly #redis: Redis;
  readonly #address: string;
  #lastError: unknown;
  /** Resolves when the first attempt to connect has ended, either way. */
  readonly attempted: Promise<void>;

  constructor({ url, sentinel }: RedisSettings) {
    this.#address = sentinel ? `the Sentinel group ${sentinel.name}` : new URL(url).host;
    this.#redis = new Redis(url, {
      ...(sentinel && { name: sentinel.name, sentinels: sentinel.hosts }),
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      connectTimeout: SILENCE_MS,
      socketTimeout: SILENCE_MS,
      disconnectTimeout: 0,
      retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
      // After a failover the old primary is a replica.
      reconnectOnError: (error) => error.message.startsWith("READONLY"),
    });
    this.attempted = new Promise((resolve) => {
      this.#redis.on("ready", () => {
        this.#lastError = undefined;
        resolve();
      });
      this.#redis.on("error", (error) => {
        this.#lastError = error;
        resolve();
      });
      this.#redis.once("close", resolve);
    });
  }

  async use<Result>(work: (redis: Redis) => Promise<Result>): Promise<Result> {
    if (this.#redis.status !== "ready") await this.attempted;
    try {
      return await work(this.#redis);
    } catch (error) {
      const reason =
        this.#redis.status === "ready" ? messageOf(error) : messageOf(this.#lastError ?? "not connected");
      // No cause is attached: ioredis puts a failed command's arguments, passwords too, on its errors.
      throw new AfterloopError("STORE_UNAVAILABLE", `cannot use Redis at ${this.#address}: ${reason}`);
    }
  }

  close(): void {
    this.#redis.disconnect();
  }
}
