import type { Key, State } from "./contract.js";

/**
 * One attempt at folding or rendering a project, over the entries loaded so far. An entry that is not
 * loaded reads as absent and is noted in `missing`; the attempt counts only if all those are absent.
 */
export class Draft implements State {
  readonly missing = new Set<string>();
  readonly touched = new Set<string>();
  readonly #lookUp: (key: string) => string | null | undefined;
  readonly #values = new Map<string, unknown>();
  readonly #written = new Set<string>();

  /** `lookUp` gives an entry's JSON, null if it does not exist, or undefined if it is not loaded. */
  constructor(lookUp: (key: string) => string | null | undefined) {
    this.#lookUp = lookUp;
  }

  get<Value>(key: Key<Value>): Value | undefined {
    if (!this.#values.has(key)) {
      const json = this.#lookUp(key);
      if (json === undefined) this.missing.add(key);
      this.#values.set(key, json ? JSON.parse(json) : undefined);
    }
    return this.#values.get(key) as Value | undefined;
  }

  set<Value>(key: Key<Value>, value: Value): void {
    this.#values.set(key, value);
    this.#written.add(key);
  }

  delete(key: Key<unknown>): void {
    this.set(key, undefined);
  }

  touch(view: string): void {
    this.touched.add(view);
  }

  /** Gives up the attempt's writes. */
  discard(): void {
    this.#written.clear();
  }

  /** Each written entry's JSON, or null where it was deleted. */
  *writes(): Iterable<[string, string | null]> {
    for (const key of this.#written) yield [key, JSON.stringify(this.#values.get(key)) ?? null];
  }
}
