import {
  AfterloopError,
  catalogue,
  type Event,
  type EventInput,
  messageOf,
  parseLive,
  type Topic,
} from "@afterloop/events";
import { publish, withDeadline } from "@afterloop/projection";
import type { Backend } from "./backend.js";

/** How long `close` waits for journal entries. Nobody awaits them, so they must not hold up an exit. */
const JOURNAL_GRACE_MS = 2000;
const MAX_PENDING_JOURNAL_ENTRIES = 10_000;

/** Validates and publishes a client's events, and knows which are still on their way. */
export class Publisher {
  readonly #backend: Backend;
  readonly #afterPublish: (topics: Set<Topic>) => Promise<void>;
  readonly #emits = new Set<Promise<unknown>>();
  readonly #journalEntries = new Set<Promise<unknown>>();
  #journalFailing = false;
  #closed = false;

  constructor(backend: Backend, afterPublish: (topics: Set<Topic>) => Promise<void>) {
    this.#backend = backend;
    this.#afterPublish = afterPublish;
  }

  async emit(inputs: readonly EventInput[], project: string): Promise<void> {
    await this.publish(this.#parse(inputs, project));
  }

  async publish(events: Event[]): Promise<void> {
    if (this.#closed) throw new AfterloopError("CLOSED", "emit was called after close");
    await track(this.#emits, this.#publish(events));
  }

  /**
   * Publishes what Afterloop itself observed, after the caller has its answer. A failure is one warning.
   * `close` waits for an entry that `matters` as long as for an emit.
   */
  journal(input: EventInput, { matters = false } = {}): void {
    if (this.#closed) return;
    const entry = async (): Promise<void> => {
      if (this.#journalEntries.size >= MAX_PENDING_JOURNAL_ENTRIES)
        throw new Error("too many entries are waiting");
      const events = this.#parse([input]);
      await new Promise(setImmediate);
      await this.#publish(events);
      this.#journalFailing = false;
    };
    const settled = track(
      this.#journalEntries,
      entry().catch((error) => this.#warnOnce(messageOf(error))),
    );
    if (matters) void track(this.#emits, settled);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#emits);
    await withDeadline<unknown>(Promise.all(this.#journalEntries), JOURNAL_GRACE_MS, () =>
      this.#warnOnce(`closed before ${this.#journalEntries.size} entries were acknowledged`),
    );
  }

  #parse(inputs: readonly EventInput[], project = this.#backend.settings.project): Event[] {
    const context = { project, now: Date.now() };
    return inputs.map((input, index) => {
      try {
        return parseLive(input, context);
      } catch (error) {
        if (inputs.length === 1) throw error;
        throw new AfterloopError(
          "INVALID_EVENT",
          `event ${index + 1} of ${inputs.length}: ${messageOf(error)}`,
        );
      }
    });
  }

  async #publish(events: Event[]): Promise<void> {
    await publish((await this.#backend.ports()).log, events);
    await this.#afterPublish(new Set(events.map(({ type }) => catalogue[type].topic)));
  }

  #warnOnce(reason: string): void {
    if (!this.#journalFailing) this.#backend.logger.warn({ reason }, "journal.unavailable");
    this.#journalFailing = true;
  }
}

function track(pending: Set<Promise<unknown>>, work: Promise<void>): Promise<void> {
  pending.add(work);
  return work.finally(() => pending.delete(work));
}
