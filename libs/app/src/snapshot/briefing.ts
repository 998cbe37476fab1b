import { readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { GateSettings } from "@afterloop/config";
import type { Lesson } from "@afterloop/lessons";
import { type Deployment, hash, makeSnapshotFolder, Snapshot, snapshotFolder } from "./file.js";

/**
 * How long a session may start without what another machine has learned; or, with no other machine, with a lesson that
 * has since aged out. A fold on this one ends the trust at once.
 */
const TRUSTED_MS = { shared: 3_600_000, embedded: 86_400_000 };

export interface Briefing {
  lessons: Lesson[];
  text: string;
  advice: Lesson[];
  holdout: number;
  /** How many proposals wait for a decision. */
  waiting: { mistakes: number; rules: number };
}

type Chooser = Pick<GateSettings, "lessons" | "mistakes">;

/** One project's briefing, for a session's start to read in place of the store. */
export class BriefingFile {
  readonly #snapshot: Snapshot;
  readonly #data: string;
  readonly #path: string;
  readonly #trustedMs: number;

  constructor(deployment: Deployment, project: string) {
    this.#snapshot = new Snapshot(deployment, project);
    this.#data = deployment.data;
    this.#trustedMs = deployment.url || deployment.redis ? TRUSTED_MS.shared : TRUSTED_MS.embedded;
    this.#path = join(snapshotFolder(deployment.data), `${this.#snapshot.name}-briefing`);
  }

  /** Undefined if the file is absent or damaged, came with a clone, or was chosen by other settings. */
  read(settings: Chooser): { briefing: Briefing; trusted: boolean } | undefined {
    try {
      const { stamp, origin, briefing } = JSON.parse(readFileSync(this.#path, "utf8"));
      if (stamp !== this.#stampOf(settings, briefing)) return undefined;
      return {
        briefing,
        trusted:
          origin === this.#snapshot.origin() &&
          Math.abs(Date.now() - statSync(this.#path).mtimeMs) < this.#trustedMs,
      };
    } catch {
      return undefined;
    }
  }

  /** One that cannot be written only slows a session's start. */
  write(settings: Chooser, briefing: Briefing): void {
    try {
      makeSnapshotFolder(this.#data);
      const [stamp, origin] = [this.#stampOf(settings, briefing), this.#snapshot.origin()];
      const partial = `${this.#path}.${process.pid}`;
      writeFileSync(partial, JSON.stringify({ stamp, origin, briefing }));
      renameSync(partial, this.#path);
    } catch {}
  }

  /** Has the next session's start ask the store. Its advice still serves after a failure. */
  doubt(): void {
    utimesSync(this.#path, 0, 0);
  }

  remove(): void {
    rmSync(this.#path, { force: true });
  }

  #stampOf({ lessons, mistakes }: Chooser, briefing: Briefing): string {
    return hash(JSON.stringify([statSync(snapshotFolder(this.#data)).ino, lessons, mistakes, briefing]));
  }
}
