/**
 * A fixed amount of something, such as bytes or requests, that callers hold parts of. None may hold more than is
 * free. So one caller gets half at most, a second half of the rest, and a newcomer finds some left.
 */
export class Shares {
  #free: number;
  readonly #held = new Map<string, number>();
  readonly #waiting = new Set<{ holder: string; resume(): void }>();

  constructor(total: number) {
    this.#free = total;
  }

  /** False if that would pass the holder's share. */
  take(holder: string, amount = 1): boolean {
    const held = (this.#held.get(holder) ?? 0) + amount;
    if (held > this.#free) return false;
    this.#held.set(holder, held);
    this.#free -= amount;
    return true;
  }

  /** Takes one, as soon as the holder's share allows. */
  async takeInTurn(holder: string): Promise<void> {
    if (!this.take(holder)) await new Promise<void>((resume) => this.#waiting.add({ holder, resume }));
  }

  giveBack(holder: string, amount = 1): void {
    const held = (this.#held.get(holder) ?? 0) - amount;
    if (held > 0) this.#held.set(holder, held);
    else this.#held.delete(holder);
    this.#free += amount;
    for (const waiter of this.#waiting) {
      if (!this.take(waiter.holder)) continue;
      this.#waiting.delete(waiter);
      waiter.resume();
    }
  }
}
