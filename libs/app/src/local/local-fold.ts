import type { Engine } from "@afterloop/projection";

/** Keeps some projections current where no server does. Calls that overlap share one fold. */
export class LocalFold {
  readonly #engine: Engine;
  readonly #signal: AbortSignal;
  #running: Promise<unknown> = Promise.resolve();
  #queued: Promise<void> | undefined;

  constructor(engine: Engine, signal: AbortSignal) {
    this.#engine = engine;
    this.#signal = signal;
  }

  /** Resolves once the views hold all that was in the log when it was called. */
  catchUp(): Promise<void> {
    if (!this.#queued) {
      this.#queued = this.#running.then(() => {
        this.#queued = undefined;
        return this.#engine.catchUp({ signal: this.#signal });
      });
      this.#running = this.#queued.catch(() => {});
    }
    return this.#queued;
  }
}
