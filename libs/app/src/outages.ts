import { messageOf } from "@afterloop/events";
import type { Logger } from "@afterloop/projection";

/** Warns once of each thing that fails, as in `lessons.unavailable`, until it has worked again. */
export class Outages {
  readonly #logger: Logger;
  readonly #failing = new Set<string>();

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  note(what: string, error: unknown, fields: object = {}): void {
    if (!this.#failing.has(what))
      this.#logger.warn({ ...fields, reason: messageOf(error) }, `${what}.unavailable`);
    this.#failing.add(what);
  }

  end(what: string): void {
    this.#failing.delete(what);
  }
}
