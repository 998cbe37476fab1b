import type { Job } from "./pass.js";
import type { Ports } from "./ports.js";

/** Runs a job as `Pass.run` does, on another thread. */
export type Helper = (
  job: Job,
  listeners: Pick<Ports, "logger" | "onCommit">,
  signal: AbortSignal,
) => Promise<boolean>;

const FIRST_BATCH_BYTES = 384 * 1024;
const LARGEST_BATCH_BYTES = 24 * 1024 * 1024;

/** Shares backlogs out among threads, one job to each at a time. */
export class Crew {
  /** Undefined stands for this thread. */
  readonly #idle: (Helper | undefined)[];
  readonly #waiting: { rank: number; start(helper: Helper | undefined): void }[] = [];
  #batchBytes = FIRST_BATCH_BYTES;

  /** Helpers are called on in order, and this thread before them if it `joinsIn` or there are none. */
  constructor(helpers: readonly Helper[] = [], joinsIn = false) {
    this.#idle = joinsIn || helpers.length === 0 ? [undefined, ...helpers] : [...helpers];
  }

  /**
   * Waits for a thread, highest rank first, and says how large a batch to fold. That starts
   * small, so that a process with only a moment to live leaves some progress behind.
   */
  async run<Result>(
    rank: number,
    work: (batchBytes: number, helper: Helper | undefined) => Promise<Result>,
  ): Promise<Result> {
    const helper =
      this.#idle.length > 0
        ? this.#idle.shift()
        : await new Promise<Helper | undefined>((start) => {
            this.#waiting.splice(this.#waiting.findLastIndex((other) => other.rank >= rank) + 1, 0, {
              rank,
              start,
            });
          });
    try {
      return await work(this.#batchBytes, helper);
    } finally {
      this.#batchBytes = Math.min(LARGEST_BATCH_BYTES, 8 * this.#batchBytes);
      const next = this.#waiting.shift();
      if (next) next.start(helper);
      else this.#idle.unshift(helper);
    }
  }
}
