// The gate bundles this, so it imports no driver and no schema.
import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { GateSettings } from "@afterloop/config";
import { type GateRule, plainRules } from "@afterloop/redirects";

/** How long a snapshot stands in for the store after the two were last seen to agree. */
const TRUSTED_MS = 60_000;

/** What tells one store from another. Without `url` or `redis`, it is the database in `data`. */
export type Deployment = Pick<GateSettings, "data" | "url" | "redis"> & { namespace?: string };

export function snapshotFolder(data: string): string {
  return join(data, "afterloop.db-rules");
}

/** Gives whether it is new. */
export function makeSnapshotFolder(data: string): boolean {
  const isNew = mkdirSync(snapshotFolder(data), { recursive: true, mode: 0o700 }) !== undefined;
  if (isNew) writeFileSync(join(snapshotFolder(data), ".gitignore"), "*\n");
  return isNew;
}

/**
 * One project's rules, for the gate to read in place of the store. Neither the file nor its name
 * spells the project. Its modification time says when the store last confirmed it.
 */
export class Snapshot {
  readonly name: string;
  readonly #deployment: Deployment;
  readonly #path: string;

  constructor(deployment: Deployment, project: string) {
    this.name = hash(JSON.stringify([addressOf(deployment), project]));
    this.#deployment = deployment;
    this.#path = join(snapshotFolder(deployment.data), this.name);
  }

  /**
   * Undefined if there is no database. A copy over the file keeps its inode, so any write to it counts
   * as a new one. That is rare, since commits go to the write-ahead log.
   */
  origin(): string | undefined {
    if (this.#deployment.url) {
      // A server's rules may rewrite, so a snapshot that came with a clone must not pass for one.
      const folder = statSync(snapshotFolder(this.#deployment.data), { throwIfNoEntry: false });
      return `server-${folder?.ino}`;
    }
    if (this.#deployment.redis) return "redis";
    const file = statSync(join(this.#deployment.data, "afterloop.db"), { throwIfNoEntry: false });
    return file && `${file.ino}-${file.size}-${file.mtimeMs}`;
  }

  /** Undefined if the file is absent, damaged or from another database. */
  read(): { rules: GateRule[]; trusted: boolean } | undefined {
    try {
      const { text, mtimeMs } = this.#load();
      if (!text.startsWith(`{"origin":"${this.origin()}",`)) return undefined;
      const rules = plainRules(JSON.parse(text).rules).map(
        (rule): GateRule =>
          this.#deployment.url && rule.mode === "rewrite" ? rule : { ...rule, mode: "deny" },
      );
      return { rules, trusted: Math.abs(Date.now() - mtimeMs) < TRUSTED_MS };
    } catch {
      return undefined;
    }
  }

  /** Gives whether the file changed. If so it is unconfirmed, since a newer write may have come first. */
  write(origin: string, rules: GateRule[]): boolean {
    const text = JSON.stringify({
      origin,
      schema_version: 1,
      rules: plainRules(rules),
    });
    if (statSync(this.#path, { throwIfNoEntry: false }) && this.#load().text === text) return false;

    if (makeSnapshotFolder(this.#deployment.data) && this.#deployment.url)
      return this.write(this.origin() ?? origin, rules);
    const partial = `${this.#path}.${Math.random().toString(36).slice(2)}`;
    writeFileSync(partial, text);
    utimesSync(partial, 0, 0);
    renameSync(partial, this.#path);
    return true;
  }

  confirm(): void {
    utimesSync(this.#path, new Date(), new Date());
  }

  /** Has the next gate ask the store. */
  doubt(): void {
    utimesSync(this.#path, 0, 0);
  }

  /** Through one descriptor, so that the time is this text's. */
  #load(): { text: string; mtimeMs: number } {
    const file = openSync(this.#path, "r");
    try {
      return { mtimeMs: fstatSync(file).mtimeMs, text: readFileSync(file, "utf8") };
    } finally {
      closeSync(file);
    }
  }
}

/** Without the credentials, which a weak hash must not hold. */
function addressOf({ url, redis, namespace }: Deployment): unknown {
  if (url) return url.replace(/\/+$/, "");
  return (
    redis && [
      redis.url.replace(/\/\/.*@/, "//").replace(/password=[^&]*/gi, ""),
      redis.cluster ?? (redis.sentinel && [redis.sentinel.name, redis.sentinel.hosts]),
      namespace,
    ]
  );
}

/** FNV-1a, 64 bits. Loading node:crypto would add a tenth to the gate's time. */
export function hash(text: string): string {
  let value = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) value = BigInt.asUintN(64, (value ^ BigInt(byte)) * 0x100000001b3n);
  return value.toString(16).padStart(16, "0");
}
