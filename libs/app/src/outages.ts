import { messageOf } from "@afterloop/events";
import type { Logger } from "@afterloop/projection";

/** Warns once of each thing that fails, as in `lessons.unavailable`, until it has worked again. */
export class Outages {
  readonly #logger: Logger;
  readonly #failing = new Map<string, string>();

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  /** The things that one `reader` needs share a warning. */
  note(what: string, error: unknown, fields: object = {}, reader = what): void {
    if (this.#failing.has(what)) return;
    if (![...this.#failing.values()].includes(reader))
      this.#logger.warn({ ...fields, reason: messageOf(error) }, `${what}.unavailable`);
    this.#failing.set(what, reader);
  }

  end(what: string): void {
    this.#failing.delete(what);
  }
}
