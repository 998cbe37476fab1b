import { type Ports, type Projection, Runner } from "@afterloop/projection";

/** Keeps a projection current where no server does. Calls that overlap share one fold. */
export class LocalFold {
  readonly #runner: Runner;
  readonly #signal: AbortSignal;
  #running: Promise<unknown> = Promise.resolve();
  #queued: Promise<void> | undefined;

  constructor(projection: Projection, ports: Ports, signal: AbortSignal) {
    this.#runner = new Runner(projection, ports);
    this.#signal = signal;
  }

  /** Resolves once the views hold all that was in the log when it was called. */
  catchUp(): Promise<void> {
    if (!this.#queued) {
      this.#queued = this.#running.then(() => {
        this.#queued = undefined;
        return this.#runner.catchUp({ signal: this.#signal });
      });
      this.#running = this.#queued.catch(() => {});
    }
    return this.#queued;
  }
}
