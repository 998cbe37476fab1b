import { randomUUID } from "node:crypto";
import { AfterloopError, digest } from "@afterloop/events";
import type { Projection } from "./contract.js";
import { fold, owe, render } from "./fold.js";
import type { Batch, Extent, Log, LogRecord } from "./log.js";
import { type DeadLetter, screen } from "./screen.js";
import type { Change, Checkpoint, LaneId, Store } from "./store.js";
import { createStateCache, Fenced, Workspace } from "./workspace.js";

/** Bound the size of a commit, and so how long the store is busy with one. */
const RECORDS_PER_COMMIT = 10_000;
const VIEWS_PER_COMMIT = 50;

const POLLS_PER_AUDIT = 4;

/** Each takeover restarts a rebuild; more than this means another process is undoing them. */
const MAX_TAKEOVERS = 3;

/** Raise it when the runner screens records or lays out state differently. */
const RUNNER_VERSION = 1;

export interface Logger {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

export interface Ports {
  log: Log;
  store: Store;
  logger: Logger;
  onCommit?(projection: string, records: number, ms: number): void;
  /** Called after each commit that wrote views. Null is a view that was deleted. */
  onViews?(views: { project: string; view: string; json: string | null }[]): void;
}

export function fingerprintOf(projection: Projection): string {
  return digest(JSON.stringify([RUNNER_VERSION, projection.version, projection.settings]), 16);
}

/**
 * Folds one partition into one projection. Any number of processes may run the same lane: each
 * commit is a compare-and-set on the checkpoint, and the loser reads it again and carries on from there.
 *
 * A rebuild is the same loop from offset zero, with the old views left in place until it has caught up.
 */
export class Lane {
  readonly #projection: Projection;
  readonly #ports: Ports;
  readonly #id: LaneId;
  readonly #fingerprint: string;
  readonly #cache = createStateCache();
  #checkpoint: Checkpoint | undefined;
  #polls = 0;
  /** How often this lane found state built with other settings, and started over. */
  takeovers = 0;

  constructor(projection: Projection, partition: number, ports: Ports) {
    this.#projection = projection;
    this.#ports = ports;
    this.#id = { projection: projection.name, partition };
    this.#fingerprint = fingerprintOf(projection);
  }

  get offset(): number {
    return this.#checkpoint?.offset ?? 0;
  }

  /** Whether, when last seen, the views held every record before `end`. */
  reached(end: number): boolean {
    return (
      this.#checkpoint !== undefined && this.#checkpoint.rebuildUntil === undefined && this.offset >= end
    );
  }

  /** Reads the stored checkpoint, starting or finishing a rebuild where one is due. */
  async position(): Promise<number> {
    for (;;) {
      const stored = await this.#ports.store.checkpoint(this.#id);
      const moved = await unlessFenced(async () => {
        if (!stored || stored.stamp !== this.#checkpoint?.stamp) await this.#adopt(stored);
        await this.#finishRebuild();
        await this.#audit();
      });
      if (moved) return this.offset;
    }
  }

  async receive({ from, to, records }: Batch): Promise<number> {
    // The log answers a request for an offset it does not hold with another one, so look again.
    if (from > this.offset || to <= this.offset) this.#checkpoint = undefined;
    if (!this.#checkpoint) await this.position();

    while (from <= this.offset && this.offset < to) {
      const first = records.findIndex((record) => record.offset >= this.offset);
      const slice = first === -1 ? [] : records.slice(first, first + RECORDS_PER_COMMIT);
      const next = (first !== -1 && records[first + RECORDS_PER_COMMIT]?.offset) || to;
      if (!(await unlessFenced(() => this.#advance(slice, next)))) await this.position();
    }
    return this.offset;
  }

  /** Drops the state, so that whoever runs this lane folds the log again. */
  async reset(): Promise<void> {
    const extents = await this.#ports.log.extents(this.#projection.topic);
    for (let done = false; !done; ) {
      const stored = await this.#ports.store.checkpoint(this.#id);
      done = await unlessFenced(() => this.#startRebuild(stored, extents, stored?.offset));
    }
  }

  async #adopt(stored: Checkpoint | undefined): Promise<void> {
    const { log, logger } = this.#ports;
    this.#cache.clear();
    const extents = await log.extents(this.#projection.topic);
    const { start, end } = extents[this.#id.partition] as Extent;
    if (!stored) return this.#startRebuild(stored, extents);

    this.#checkPartitions(stored, extents);
    if (stored.fingerprint !== this.#fingerprint) {
      if (++this.takeovers > MAX_TAKEOVERS) {
        throw new AfterloopError(
          "SETTINGS_CONFLICT",
          `another process is folding ${this.#id.projection} with other settings or another version of Afterloop; give both the same afterloop.yaml`,
        );
      }
      logger.info(this.#id, "settings or version changed; rebuilding from the log");
      return this.#startRebuild(stored, extents);
    }
    if (Math.max(stored.offset, stored.rebuildUntil ?? 0) > end) {
      logger.warn(
        { ...this.#id, offset: stored.offset, end },
        "the views are ahead of the log; rebuilding from it",
      );
      return this.#startRebuild(stored, extents);
    }
    this.#checkpoint = stored;
    if (stored.offset < start) {
      this.#reportGap(stored.offset, start);
      await this.#commit(stored.stamp, { ...stored, offset: start }, {});
    }
  }

  /** A view that was deleted or evicted would otherwise stay away until its project's next event. */
  async #audit(): Promise<void> {
    const current = this.#checkpoint as Checkpoint;
    if (current.rebuildUntil !== undefined || ++this.#polls % POLLS_PER_AUDIT !== 0) return;
    const { store, log, logger } = this.#ports;
    const lost = (await store.sampleMissing?.(this.#id))?.find(
      ({ view }) => !this.#projection.viewTtlMs?.(view),
    );
    if (!lost) return;
    await this.#startRebuild(current, await log.extents(this.#projection.topic));
    logger.warn({ ...this.#id, ...lost }, "a view was lost; rebuilding from the log");
  }

  async #startRebuild(stored: Checkpoint | undefined, extents: Extent[], atLeast = 0): Promise<void> {
    if (stored) this.#checkPartitions(stored, extents);
    const { start, end } = extents[this.#id.partition] as Extent;
    if (start > 0) this.#reportGap(0, start);
    this.#cache.clear();
    const checkpoint = {
      offset: start,
      fingerprint: this.#fingerprint,
      partitions: extents.length,
      rebuildUntil: Math.max(end, atLeast),
    };
    await this.#commit(stored?.stamp, checkpoint, { clear: true });
  }

  async #advance(records: LogRecord[], offset: number): Promise<void> {
    const current = this.#checkpoint as Checkpoint;
    const { topic, name, handles } = this.#projection;
    const { partition } = this.#id;
    const workspace = this.#workspace(current);

    const screened = await screen(
      this.#ports.log,
      { topic, partition, partitions: current.partitions, handles },
      records,
    );
    const { touched, failed } = await fold(this.#projection, workspace, screened.events);
    const views =
      current.rebuildUntil === undefined
        ? { views: await render(this.#projection, workspace, touched) }
        : await owe(this.#projection, workspace, touched);

    const letters: DeadLetter[] = screened.letters;
    for (const { event, offset, detail } of failed) {
      letters.push({
        topic,
        partition,
        offset,
        project: event.project,
        reason: "fold_failed",
        detail: `${name}: ${detail}`,
      });
    }
    const deadLetters = new Map<number, string | null>(
      letters.map((letter) => [letter.offset, JSON.stringify(letter)]),
    );
    for (const closed of screened.closed) deadLetters.set(closed, null);

    const began = performance.now();
    await this.#commit(
      current.stamp,
      { ...current, offset },
      { state: workspace.writes, ...views, deadLetters },
    );
    this.#ports.onCommit?.(name, records.length, performance.now() - began);
    workspace.fillCache();
    const open = letters.filter((letter) => deadLetters.get(letter.offset));
    if (open.length > 0)
      this.#ports.logger.warn({ ...this.#id, count: open.length, first: open[0] }, "records dead-lettered");
    await this.#finishRebuild();
  }

  /** Each view goes from its old content to its new in one write. If interrupted, this starts again. */
  async #finishRebuild(): Promise<void> {
    const until = this.#checkpoint?.rebuildUntil;
    if (until === undefined || this.offset < until) return;
    const owed = await this.#ports.store.views(this.#id);
    do {
      const current = this.#checkpoint as Checkpoint;
      const views = await render(
        this.#projection,
        this.#workspace(current),
        owed.splice(0, VIEWS_PER_COMMIT),
      );
      await this.#commit(
        current.stamp,
        { ...current, rebuildUntil: owed.length > 0 ? until : undefined },
        { views },
      );
    } while (owed.length > 0);
  }

  async #commit(
    stamp: string | undefined,
    next: Omit<Checkpoint, "stamp">,
    change: Omit<Change, "checkpoint">,
  ): Promise<void> {
    const checkpoint = { ...next, stamp: randomUUID() };
    if (!(await this.#ports.store.commit(this.#id, stamp, { ...change, checkpoint }))) throw new Fenced();
    this.#checkpoint = checkpoint;
    const written = change.views?.flatMap(({ project, view, json }) =>
      json === undefined ? [] : [{ project, view, json }],
    );
    if (written?.length) this.#ports.onViews?.(written);
  }

  #workspace(checkpoint: Checkpoint): Workspace {
    return new Workspace(this.#ports.store, this.#id, checkpoint.stamp, this.#cache);
  }

  #checkPartitions(stored: Checkpoint, extents: Extent[]): void {
    if (stored.partitions === extents.length) return;
    throw new AfterloopError(
      "PARTITIONS_CHANGED",
      `the ${this.#projection.topic} topic had ${stored.partitions} partitions and now has ${extents.length}, which moves projects. ` +
        "Stop `afterloop serve`, delete Afterloop's keys from Redis, then run `afterloop replay` and `afterloop dead-letters retry`",
    );
  }

  #reportGap(from: number, to: number): void {
    this.#ports.logger.warn(
      { ...this.#id, from, to },
      "retention deleted records before they were folded; the views lack them",
    );
  }
}

async function unlessFenced(work: () => Promise<void>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (error instanceof Fenced) return false;
    throw error;
  }
}
