import { deepStrictEqual } from "node:assert";
import { type EventInput, parseLive } from "@afterloop/events";
import type { Projection } from "../contract.js";
import { listDeadLetters } from "../dead-letters.js";
import type { Logger } from "../lane.js";
import { publish } from "../log.js";
import { Runner } from "../runner.js";
import type { DeadLetter } from "../screen.js";
import { MemoryLog } from "./memory-log.js";
import { MemoryStore } from "./memory-store.js";

/** The project of an event that names none. */
export const PROJECT = "acme/api";

export const silentLogger: Logger = { debug() {}, info() {}, warn() {}, error() {} };

export interface Outcome {
  view<View>(name: string, project?: string): View | undefined;
  /** Every view's JSON, by `{project}:view`. */
  views: Map<string, string>;
  deadLetters: DeadLetter[];
}

/**
 * Runs a projection through the real codec and runner, with no server. Each `given` and `when` is
 * one batch. An event without an id gets the next in sequence; one without a time gets the clock's.
 */
export class Scenario {
  readonly #projection: Projection;
  readonly #batches: { events: readonly EventInput[]; now?: number }[] = [];
  #now: number | undefined;

  constructor(projection: Projection) {
    this.#projection = projection;
  }

  /** Sets the clock for the batches that follow. It starts at 2026-11-01T00:00:00Z. */
  at(time: string | number): this {
    this.#now = new Date(time).getTime();
    return this;
  }

  given(events: readonly EventInput[]): this {
    this.#batches.push({ events, now: this.#now });
    return this;
  }

  when(...events: EventInput[]): this {
    return this.given(events);
  }

  async thenExpect(check: (outcome: Outcome) => void): Promise<void> {
    check(await this.run());
  }

  /** Throws if folding the same log again in one go gives other views: they must not depend on batches. */
  async run(): Promise<Outcome> {
    const ports = { log: new MemoryLog(), store: new MemoryStore(), logger: silentLogger };
    const { log, store } = ports;
    const runner = new Runner(this.#projection, ports);
    let sequence = 0;
    await runner.catchUp();
    for (const { events, now = log.now } of this.#batches) {
      log.now = now;
      const numbered = events.map((event) => ({ id: `e${String(++sequence).padStart(7, "0")}`, ...event }));
      await publish(
        log,
        numbered.map((event) => parseLive(event, { project: PROJECT, now })),
      );
      await runner.catchUp();
    }

    const fresh = new MemoryStore();
    await new Runner(this.#projection, { ...ports, store: fresh }).catchUp();
    deepStrictEqual(store.contents, fresh.contents);
    return {
      view: (name, project = PROJECT) =>
        JSON.parse(store.contents.get(`{${project}}:${name}`) ?? "null") ?? undefined,
      views: store.contents,
      deadLetters: await listDeadLetters([this.#projection], ports, Number.POSITIVE_INFINITY),
    };
  }
}

export function scenario(projection: Projection): Scenario {
  return new Scenario(projection);
}
