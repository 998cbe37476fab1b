import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "@afterloop/events";
import type { Account, Input } from "@afterloop/importers";
import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };

/** Raise the number when a reader finds other calls in the same transcript. */
const READERS = `${manifest.version}:2`;

const ids = z.array(z.string());
const account: z.ZodType<Account> = z.object({
  origin: z.object({ cwd: z.string().optional(), remote: z.string().optional() }).optional(),
  calls: ids,
  shellCalls: ids,
  scriptedCalls: ids,
  nonZeroExits: ids,
  hiddenFailures: ids,
  skipped: z.array(z.tuple([z.string(), z.string()])),
});

/**
 * Which calls each transcript held when it was last read. A note says nothing of where they were published,
 * or whether: only the log can say that. One that is missing, damaged or cannot be written costs a read.
 */
export class ImportNotes {
  readonly #folder: string;

  constructor(data: string) {
    this.#folder = join(data, "afterloop.db-imported");
  }

  /** Undefined if the input has changed since. */
  read({ identity }: Input): Account | undefined {
    if (!identity) return undefined;
    try {
      const note = JSON.parse(readFileSync(this.#fileOf(identity.path), "utf8"));
      return note.version === `${READERS} ${identity.version}` ? account.parse(note) : undefined;
    } catch {
      return undefined;
    }
  }

  write({ identity }: Input, { origin, ...calls }: Account): void {
    if (!identity) return;
    const file = this.#fileOf(identity.path);
    // A remote's URL may hold a token.
    const remote = origin?.remote?.replace(/\/\/[^/]*@/, "//");
    const note = {
      version: `${READERS} ${identity.version}`,
      origin: origin && { ...origin, remote },
      ...calls,
    };
    try {
      this.#makeFolder();
      writeFileSync(`${file}.${process.pid}`, JSON.stringify(note));
      renameSync(`${file}.${process.pid}`, file);
    } catch {}
  }

  /** The parts of a remote source that have been read to their end. */
  partsOf(source: string): Set<string> {
    try {
      return new Set(readFileSync(this.#fileOf(source), "utf8").split("\n"));
    } catch {
      return new Set();
    }
  }

  addPart(source: string, part: string): void {
    try {
      this.#makeFolder();
      appendFileSync(this.#fileOf(source), `${part}\n`);
    } catch {}
  }

  #makeFolder(): void {
    if (mkdirSync(this.#folder, { recursive: true, mode: 0o700 }))
      writeFileSync(join(this.#folder, ".gitignore"), "*\n");
  }

  clear(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #fileOf(path: string): string {
    return join(this.#folder, digest(path, 32));
  }
}
