import type { LogReader } from "@afterloop/projection";
import type { Attempt } from "./attempt.js";
import { type Cluster, FETCH_BYTES, type Fetched, leaderOf } from "./cluster.js";
import type { Membership } from "./membership.js";

const POSITION_CHECK_MS = 3000;

interface Options {
  topic: string;
  membership: Membership;
  /** Of this follower alone, since its fetches wait. */
  cluster: Cluster;
  attempt: Attempt;
  /** A fetch returns as soon as there is a record. This is how long a changed position may wait for one. */
  waitMs: number;
}

/** It is replaced when the reader wants to go on elsewhere, and what was fetched for it is then dropped. */
interface Cursor {
  /** The reader's last answer. */
  offset: number;
  /** Runs ahead of `offset`: the next fetch is under way while the reader receives. */
  fetchFrom: number;
}

/** Feeds a reader its share of a topic, once, with one loop of fetches for each leader. */
export class Follower {
  readonly #reader: LogReader;
  readonly #options: Options;
  /** For each assigned partition. Nothing is fetched until the reader has given a position. */
  #cursors = new Map<number, Cursor | undefined>();
  /** Each partition's latest work. */
  readonly #turns = new Map<number, Promise<unknown>>();
  readonly #awaitingPosition = new Set<number>();
  readonly #polledLeaders = new Set<number>();
  #stopped = false;
  #fail: (error: unknown) => void = () => {};

  constructor(reader: LogReader, options: Options) {
    this.#reader = reader;
    this.#options = options;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { membership } = this.#options;
    if (signal.aborted) return;
    const timer = setInterval(() => this.#checkPositions(), POSITION_CHECK_MS);
    let stop = (): void => {};
    try {
      await new Promise<void>((resolve, reject) => {
        stop = () => {
          this.#stop();
          resolve();
        };
        this.#fail = (error) => {
          this.#stop();
          reject(error);
        };
        signal.addEventListener("abort", stop);
        membership.join((partitions) => this.#assign(partitions), this.#fail).catch(this.#fail);
      });
    } finally {
      clearInterval(timer);
      signal.removeEventListener("abort", stop);
      await membership.leaveAfter(Promise.all(this.#turns.values()));
    }
  }

  #stop(): void {
    this.#stopped = true;
    this.#cursors.clear();
  }

  #assign(partitions: number[]): void {
    if (this.#stopped) return;
    this.#cursors = new Map(partitions.map((partition) => [partition, undefined]));
    this.#checkPositions();
  }

  /** Without this, a quiet partition would never notice that its state was reset or lost. */
  #checkPositions(): void {
    const due = [...this.#cursors.keys()].filter((partition) => !this.#awaitingPosition.has(partition));
    if (due.length === 0) return;
    const checks = due.map((partition) => {
      this.#awaitingPosition.add(partition);
      return this.#inTurn(partition, async () => {
        if (this.#cursors.has(partition)) this.#moveTo(partition, await this.#reader.position(partition));
        this.#awaitingPosition.delete(partition);
      });
    });
    // Together, so that no partition is left out of a fetch that then waits.
    Promise.all(checks)
      .then(() => {
        this.#options.membership.report(
          this.#placed().map(([partition, { offset }]) => ({ partition, offset })),
        );
        return this.#options.attempt(() => this.#pollLeaders());
      })
      .catch(this.#fail);
  }

  #moveTo(partition: number, offset: number): void {
    if (this.#cursors.has(partition) && this.#cursors.get(partition)?.offset !== offset)
      this.#cursors.set(partition, { offset, fetchFrom: offset });
  }

  #placed(): [number, Cursor][] {
    return [...this.#cursors].filter((entry): entry is [number, Cursor] => entry[1] !== undefined);
  }

  /** Starts a loop for each leader that needs one. Resolves to the leader of each partition. */
  async #pollLeaders(): Promise<number[]> {
    const { cluster, topic } = this.#options;
    const leaders = this.#stopped ? [] : await cluster.leaders(topic);
    for (const [partition] of this.#placed()) {
      const leader = leaderOf(leaders, topic, partition);
      if (this.#polledLeaders.has(leader)) continue;
      this.#polledLeaders.add(leader);
      this.#poll(leader).catch(this.#fail);
    }
    return leaders;
  }

  /** Ends once the broker leads none of the partitions. At most two fetches are held at a time. */
  async #poll(leader: number): Promise<void> {
    const { cluster, topic, attempt, waitMs } = this.#options;
    let received: Promise<unknown> | undefined;
    for (let round = 0; ; round++) {
      const deliveries = await attempt(async () => {
        const leaders = await this.#pollLeaders();
        const cursors = new Map(this.#placed().filter(([partition]) => leaders[partition] === leader));
        if (cursors.size === 0) {
          this.#polledLeaders.delete(leader);
          return undefined;
        }
        const partitions = [...cursors].map(([partition, { fetchFrom }]) => ({ partition, from: fetchFrom }));
        // Only the first is sure to get a record batch that is over the limit, so they take turns.
        partitions.push(...partitions.splice(0, round % partitions.length));
        const answers = await cluster.fetch(leader, { topic, partitions, maxBytes: FETCH_BYTES, waitMs });
        return answers.map((answer) => this.#deliver(answer, cursors.get(answer.batch.partition) as Cursor));
      });
      if (!deliveries) return;
      await received;
      received = Promise.all(deliveries);
    }
  }

  async #deliver({ batch, outOfRange }: Fetched, cursor: Cursor): Promise<void> {
    const { partition, from, to } = batch;
    const isCurrent = (): boolean => this.#cursors.get(partition) === cursor;
    if (!isCurrent()) return;
    // Past the log's end, there is nothing to wait for until the reader is next asked.
    if (outOfRange && from === cursor.fetchFrom) this.#cursors.set(partition, undefined);
    cursor.fetchFrom = to;
    if (to === from) return;
    await this.#inTurn(partition, async () => {
      if (!isCurrent()) return;
      const next = await this.#reader.receive(batch);
      cursor.offset = to;
      if (isCurrent()) this.#moveTo(partition, next);
    });
  }

  /** Never rejects: a failure ends the run instead. */
  #inTurn(partition: number, work: () => Promise<void>): Promise<void> {
    const turn = (this.#turns.get(partition) ?? Promise.resolve()).then(work).catch(this.#fail);
    this.#turns.set(partition, turn);
    return turn;
  }
}
