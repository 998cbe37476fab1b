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
/** A thread takes seconds of processor time to load and warm up, which less work than this does not repay. */
const WORTH_A_THREAD = 3_000_000;

/** Undefined stands for this thread. */
type Hand = { helper: Helper | undefined };

/** Shares backlogs out among threads, one job to each at a time. */
export class Crew {
  readonly #idle: Helper[];
  readonly #joinsIn: boolean;
  readonly #waiting: { weight: number; start(hand: Hand): void }[] = [];
  #jobsHere = 0;
  #weight = 0;
  #isHeavy = false;
  #batchBytes = FIRST_BATCH_BYTES;

  /** This thread takes jobs if it `joinsIn`, or there is no helper. */
  constructor(helpers: readonly Helper[] = [], joinsIn = false) {
    this.#idle = [...helpers];
    this.#joinsIn = joinsIn || helpers.length === 0;
  }

  /**
   * Waits for a thread, the heaviest first, and says how large a batch to fold. That starts small, so that a
   * process with only a moment to live leaves some progress behind. `weight` is the records that are left,
   * times the event types that are folded.
   */
  async run<Result>(
    weight: number,
    work: (batchBytes: number, helper: Helper | undefined) => Promise<Result>,
  ): Promise<Result> {
    this.#weight += weight;
    this.#isHeavy ||= this.#weight >= WORTH_A_THREAD;
    const { helper } = await new Promise<Hand>((start) => {
      this.#waiting.splice(this.#waiting.findLastIndex((other) => other.weight >= weight) + 1, 0, {
        weight,
        start,
      });
      this.#handOut();
    });
    try {
      return await work(this.#batchBytes, helper);
    } finally {
      this.#batchBytes = Math.min(LARGEST_BATCH_BYTES, 8 * this.#batchBytes);
      this.#weight -= weight;
      if (helper) this.#idle.unshift(helper);
      else this.#jobsHere--;
      this.#handOut();
    }
  }

  #handOut(): void {
    while (this.#waiting.length > 0) {
      // On its own, this thread folds one job while another waits for a server.
      const isHere = this.#joinsIn && this.#jobsHere < (this.#isHeavy ? 1 : 2);
      const helper = !isHere && (this.#isHeavy || !this.#joinsIn) ? this.#idle.shift() : undefined;
      if (!isHere && !helper) return;
      if (isHere) this.#jobsHere++;
      this.#waiting.shift()?.start({ helper });
    }
  }
}
