import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { type Job, SMALL_BATCH_BYTES } from "./pass.js";
import type { Ports } from "./ports.js";

/** Runs a job as `Pass.run` does, on another thread. */
export type Helper = (
  job: Job,
  listeners: Pick<Ports, "logger" | "onCommit">,
  signal: AbortSignal,
) => Promise<boolean>;

const LARGEST_BATCH_BYTES = 24 * 1024 * 1024;
/** A thread takes seconds of processor time to load and warm up, which less work than this does not repay. */
const WORTH_A_THREAD = 3_000_000;

/** A process that has not lived this long may well end before a thread has started. */
const YOUTH_MS = 2000;

/** Undefined stands for this thread. */
type Hand = { helper: Helper | undefined };

/** Shares backlogs out among threads, one job to each at a time. */
export class WorkerPool {
  readonly #idle: Helper[];
  readonly joinsIn: boolean;
  readonly #largestBatchBytes: number;
  readonly #isAlone: boolean;
  readonly #waiting: { weight: number; start(hand: Hand): void }[] = [];
  readonly #bornAt = performance.now();
  #jobsHere = 0;
  #weight = 0;
  #isHeavy = false;
  #batchBytes = SMALL_BATCH_BYTES;

  /** Unless this thread `joinsIn`, it takes only small batches, and only at first or if there is no helper. */
  constructor(helpers: readonly Helper[] = [], joinsIn = false, largestBatchBytes = LARGEST_BATCH_BYTES) {
    this.#largestBatchBytes = largestBatchBytes;
    this.#idle = [...helpers];
    this.joinsIn = joinsIn;
    this.#isAlone = helpers.length === 0;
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
    const mayBlock = helper !== undefined || this.joinsIn;
    try {
      if (!mayBlock) await yieldToEventLoop();
      return await work(mayBlock ? this.#batchBytes : SMALL_BATCH_BYTES, helper);
    } finally {
      if (mayBlock) this.#batchBytes = Math.min(this.#largestBatchBytes, 10 * this.#batchBytes);
      this.#weight -= weight;
      if (helper) this.#idle.unshift(helper);
      else this.#jobsHere--;
      this.#handOut();
    }
  }

  #handOut(): void {
    const worksHere = this.joinsIn || this.#isAlone || performance.now() - this.#bornAt < YOUTH_MS;
    const hires = this.joinsIn ? this.#isHeavy : !worksHere;
    while (this.#waiting.length > 0) {
      // On light work, this thread folds one job while another waits for a server.
      const isHere = worksHere && this.#jobsHere < (this.#isHeavy ? 1 : 2);
      const helper = !isHere && hires ? this.#idle.shift() : undefined;
      if (!isHere && !helper) return;
      if (isHere) this.#jobsHere++;
      this.#waiting.shift()?.start({ helper });
    }
  }
}
