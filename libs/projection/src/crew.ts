import type { Job } from "./pass.js";
import type { Ports } from "./ports.js";

/** Runs a job as `Pass.run` does, on another thread. */
export type Helper = (
  job: Job,
  listeners: Pick<Ports, "logger" | "onCommit">,
  signal: AbortSignal,
) => Promise<boolean>;

const FIRST_STRETCH = 5000;
const LONGEST_STRETCH = 100_000;

/** Shares backlogs out among threads, one job to each at a time. */
export class Crew {
  /** Undefined stands for this thread. */
  readonly #idle: (Helper | undefined)[];
  readonly #waiting: { rank: number; start(helper: Helper | undefined): void }[] = [];
  #stretch = FIRST_STRETCH;

  /** Helpers are called on in order, and this thread before them if it `joinsIn` or there are none. */
  constructor(helpers: readonly Helper[] = [], joinsIn = false) {
    this.#idle = joinsIn || helpers.length === 0 ? [undefined, ...helpers] : [...helpers];
  }

  /**
   * Waits for a thread, highest rank first, and says how many records to fold before the commit. That starts
   * small, so that a process with only a moment to live leaves some progress behind.
   */
  async run<Result>(
    rank: number,
    work: (stretch: number, helper: Helper | undefined) => Promise<Result>,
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
      return await work(this.#stretch, helper);
    } finally {
      this.#stretch = Math.min(LONGEST_STRETCH, 4 * this.#stretch);
      const next = this.#waiting.shift();
      if (next) next.start(helper);
      else this.#idle.unshift(helper);
    }
  }
}
