import type { Projection } from "./contract.js";
import { Lane, type Ports } from "./lane.js";
import type { LogReader } from "./log.js";

export interface CatchUpOptions {
  signal?: AbortSignal;
  onProgress?(folded: number, total: number): void;
}

/** Keeps one projection's views up to date with the log. Use one method at a time. */
export class Runner {
  readonly projection: Projection;
  readonly #ports: Ports;
  readonly #lanes = new Map<number, Lane>();

  constructor(projection: Projection, ports: Ports) {
    this.projection = projection;
    this.#ports = ports;
  }

  /** Folds this process's share of the partitions until the signal aborts. */
  follow(signal: AbortSignal, onStep: () => void = () => {}): Promise<void> {
    const { name, topic } = this.projection;
    return this.#ports.log.follow(topic, this.#reader(onStep), { signal, group: name });
  }

  /** Folds every partition up to where the log ends now, or until the signal aborts. */
  async catchUp({ signal, onProgress }: CatchUpOptions = {}): Promise<void> {
    const extents = await this.#ports.log.extents(this.projection.topic);
    const goals = extents.map(({ end }, partition) => ({ lane: this.#lane(partition), end }));
    const total = sum(goals.map(({ end }) => end));
    const isDone = (): boolean => goals.every(({ lane, end }) => lane.reached(end));

    for (const { lane } of goals) {
      lane.takeovers = 0;
      await lane.position();
    }
    if (isDone() || signal?.aborted) return;

    const stop = new AbortController();
    const abort = (): void => stop.abort();
    const reader = this.#reader(() => {
      onProgress?.(sum(goals.map(({ lane, end }) => Math.min(lane.offset, end))), total);
      if (isDone()) abort();
    });
    signal?.addEventListener("abort", abort);
    try {
      await this.#ports.log.follow(this.projection.topic, reader, { signal: stop.signal });
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  /** Folds the whole log again. Readers keep the old views until the new ones are complete. */
  async rebuild(options?: CatchUpOptions): Promise<void> {
    const extents = await this.#ports.log.extents(this.projection.topic);
    for (const partition of extents.keys()) await this.#lane(partition).reset();
    await this.catchUp(options);
  }

  #reader(onStep: () => void): LogReader {
    const step = async (work: Promise<number>): Promise<number> => {
      const next = await work;
      onStep();
      return next;
    };
    return {
      position: (partition) => step(this.#lane(partition).position()),
      receive: (batch) => step(this.#lane(batch.partition).receive(batch)),
    };
  }

  #lane(partition: number): Lane {
    const lane = this.#lanes.get(partition) ?? new Lane(this.projection, partition, this.#ports);
    this.#lanes.set(partition, lane);
    return lane;
  }
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
