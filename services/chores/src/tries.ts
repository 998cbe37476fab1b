import { LRUCache } from "lru-cache";
import { NEVER } from "./chore.js";

const REMEMBERED = 100_000;
const MAX_TRIES = 3;

/** What a failure throws if the other side has said how long to stay away. */
export class RetryAfter extends Error {
  readonly ms: number;

  constructor(message: string, ms: number) {
    super(message);
    this.ms = ms;
  }
}

/** Gives each piece of work three tries in this process, with a pause that grows fourfold. */
export class Tries {
  readonly #known = new LRUCache<string, { count: number; notBefore: number }>({ max: REMEMBERED });

  /** Does the work if it is due. Resolves to when it next is. */
  async attempt(
    id: string,
    pauseMs: number,
    work: () => Promise<void>,
    onFailure: (error: unknown) => void,
  ): Promise<number> {
    const { count = 0, notBefore = 0 } = this.#known.get(id) ?? {};
    if (notBefore > Date.now()) return notBefore;
    let next = { count: count + 1, notBefore: NEVER };
    try {
      await work();
    } catch (error) {
      onFailure(error);
      if (error instanceof RetryAfter) next = { count, notBefore: Date.now() + Math.max(error.ms, pauseMs) };
      else if (next.count < MAX_TRIES) next.notBefore = Date.now() + pauseMs * 4 ** count;
    }
    this.#known.set(id, next);
    return next.notBefore;
  }
}
