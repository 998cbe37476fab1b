import { setImmediate as nextTurn } from "node:timers/promises";

/** How many new connections may go before a request that is not urgent. */
const CONNECTIONS_FIRST = 32;

/**
 * Lets one request of each line go on in a turn of the event loop. Otherwise hundreds of short requests that
 * arrive together would all be answered before anyone else's is read.
 */
export class Lines {
  /** When the next to join each line may go on. */
  readonly #ends = new Map<string, Promise<void>>();
  #connections = 0;

  noteConnection(): void {
    this.#connections++;
  }

  /** The first in a line does not wait. */
  wait(line: string, { isUrgent = false } = {}): Promise<void> | undefined {
    const ahead = this.#ends.get(line);
    const end = (async () => {
      await ahead;
      await (isUrgent ? nextTurn() : this.#turnWithoutConnection());
    })();
    this.#ends.set(line, end);
    void end.then(() => this.#ends.get(line) === end && this.#ends.delete(line));
    return ahead;
  }

  /** Node accepts one connection in a turn, so turns must be short while new clients are waiting. */
  async #turnWithoutConnection(): Promise<void> {
    for (let turns = 0; turns < CONNECTIONS_FIRST; turns++) {
      const before = this.#connections;
      await nextTurn();
      if (this.#connections === before) return;
    }
  }
}
