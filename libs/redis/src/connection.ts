import { AfterloopError, messageOf } from "@afterloop/events";
import { addressOf, type Client, clientFor, type RedisSettings } from "./client.js";
import type { Script } from "./scripts.js";

/**
 * A connection that never queues: while Redis is away, commands fail at once. It reconnects in the
 * background until it is closed.
 */
export class Connection {
  readonly #redis: Client;
  readonly #address: string;
  readonly #cures: [sign: RegExp, cure: string][] = [
    [/^(MOVED|CROSSSLOT)/, "; it is a Cluster, so list its nodes in redis.cluster"],
  ];
  #lastError: unknown;
  /** When Redis refuses the database's number, ioredis goes on in database 0. */
  #hasNoDatabase = false;
  /** Resolves when the first attempt to connect has ended, either way. */
  readonly attempted: Promise<void>;

  constructor(settings: RedisSettings) {
    this.#address = addressOf(settings);
    // ioredis does not say why a Sentinel or a Cluster's node could not be reached.
    if (/^rediss:/i.test(settings.url) && (settings.sentinel || settings.cluster))
      this.#cures.push([
        /Connection is closed/,
        " If it is up, check its certificate against redis.ca_file.",
      ]);
    this.#redis = clientFor(settings);
    this.attempted = new Promise((resolve) => {
      this.#redis.on("connect", () => {
        this.#hasNoDatabase = false;
      });
      this.#redis.on("ready", () => {
        if (!this.#hasNoDatabase) this.#lastError = undefined;
        resolve();
      });
      this.#redis.on("error", (error: Error & { lastNodeError?: Error; command?: { name: string } }) => {
        this.#lastError = error.lastNodeError ?? error;
        this.#hasNoDatabase ||= error.command?.name === "select";
        resolve();
      });
      this.#redis.once("close", resolve);
    });
  }

  async use<Result>(work: (redis: Client) => Promise<Result>): Promise<Result> {
    if (this.#redis.status !== "ready") await this.attempted;
    try {
      if (this.#hasNoDatabase) throw this.#lastError;
      return await work(this.#redis);
    } catch (error) {
      const reason = messageOf(this.#redis.status === "ready" ? error : (this.#lastError ?? "not connected"));
      const [, cure = ""] = this.#cures.find(([sign]) => sign.test(reason)) ?? [];
      // No cause is attached: ioredis puts a failed command's arguments, passwords too, on its errors.
      throw new AfterloopError("STORE_UNAVAILABLE", `cannot use Redis at ${this.#address}: ${reason}${cure}`);
    }
  }

  /** Sends this tick's commands in one write, which costs more than a small command does. A Cluster has no one socket. */
  gather(): void {
    const socket = "stream" in this.#redis ? this.#redis.stream : undefined;
    if (!socket || socket.writableCorked) return;
    socket.cork();
    process.nextTick(() => socket.uncork());
  }

  run({ text, digest }: Script, keys: string[], values: (string | Buffer)[]): Promise<unknown> {
    const args = [keys.length, ...keys, ...values];
    return this.use((redis) =>
      redis.callBuffer("evalsha", [digest, ...args]).catch((error) => {
        // An ACL may allow EVAL alone.
        if (!/^NO(SCRIPT|PERM.*evalsha)/i.test(error.message)) throw error;
        return redis.callBuffer("eval", [text, ...args]);
      }),
    );
  }

  close(): void {
    this.#redis.disconnect();
  }
}
