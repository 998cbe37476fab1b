import { readTime } from "@afterloop/events";
import type { Fields } from "./fields.js";
import { type RecordedCall, Repeats } from "./repeats.js";
import { eventIdOf, shellEvent, type ToolCall, toolEvent } from "./tool-calls.js";

/** Calls that never got a result are forgotten past this many. */
const MAX_OPEN_CALLS = 1000;

/** Why a call gives no event. */
export const SKIPPED = {
  stopped: "calls that were refused, cancelled or interrupted",
  unknown: "calls of which the transcript does not say whether they failed",
  unfinished: "calls with no result in the transcript",
};

/** Where a session ran. */
export interface Origin {
  cwd?: string;
  remote?: string;
}

/** What a transcript held, by event id, so that a call which two files hold counts once. */
export interface Account {
  origin?: Origin;
  /** Those that gave an event. */
  calls: string[];
  shellCalls: string[];
  /** Shell calls that only the text of a script shows. They are not among the others. */
  scriptedCalls: string[];
  nonZeroExits: string[];
  hiddenFailures: string[];
  /** Each call that gave no event, and why. */
  skipped: [id: string, reason: string][];
}

export interface OpenCall extends RecordedCall {
  startedAt?: unknown;
}

/** What became of a call. A shell call that ran has `output`, and its `exitCode` if that is known. */
export type Outcome = { output: string; exitCode?: number } | { error: string } | { skipped: string };

/** The event for an outcome, or why there is none. */
export function eventFor(call: ToolCall, outcome: Outcome): Fields | string {
  if ("skipped" in outcome) return outcome.skipped;
  if ("error" in outcome) return toolEvent(call, { output: outcome.error });
  if (call.command !== undefined)
    return shellEvent(call, outcome.exitCode, outcome.output) ?? SKIPPED.unknown;
  return toolEvent(call, outcome.exitCode ? outcome : undefined);
}

/** What the readers of harnesses' transcripts share: calls that wait for their results, and the count of each kind. */
export abstract class Transcript {
  origin: Origin | undefined;
  protected readonly scriptedCalls = new Set<string>();
  readonly #shellCalls = new Set<string>();
  readonly #nonZeroExits: string[] = [];
  readonly #hiddenFailures: string[] = [];
  readonly #skipped = new Map<string, string>();
  readonly #ended = new Set<string>();
  readonly #begun = new Set<string>();
  readonly #open = new Map<string, OpenCall>();
  readonly #repeats = new Repeats();

  /** The tool events that this line completes. An unknown line completes none. */
  abstract read(line: Fields): Fields[];

  /** Of what has been read so far. */
  get account(): Account {
    const unfinished = [...this.#begun].filter((id) => !this.#ended.has(id) && !this.#skipped.has(id));
    return {
      origin: this.origin,
      calls: [...this.#ended],
      shellCalls: [...this.#shellCalls],
      scriptedCalls: [...this.scriptedCalls],
      nonZeroExits: this.#nonZeroExits.filter((id) => !this.scriptedCalls.has(id)),
      hiddenFailures: [...this.#hiddenFailures],
      skipped: [...this.#skipped, ...unfinished.map((id): [string, string] => [id, SKIPPED.unfinished])],
    };
  }

  /** Notes the call, for `take` to find by its id. */
  protected begin(call: OpenCall, shellCalls = this.#shellCalls): void {
    this.#repeats.begin(call);
    const id = eventIdOf(this.#repeats.numbered(call));
    this.#begun.add(id);
    if (call.command !== undefined) shellCalls.add(id);
    this.remember(call.id, call);
  }

  protected remember(key: string, call: OpenCall): void {
    this.#open.set(key, call);
    if (this.#open.size > MAX_OPEN_CALLS) this.#open.delete(this.#open.keys().next().value as string);
  }

  protected take(key: unknown): OpenCall | undefined {
    const call = this.#open.get(String(key));
    this.#open.delete(String(key));
    return call;
  }

  /** The call's event, unless it has had one. A call that was skipped may still get one. */
  protected end(open: OpenCall, outcome: Outcome, time: unknown): Fields[] {
    const call = this.#repeats.numbered(open);
    const id = eventIdOf(call);
    if (this.#ended.has(id)) return [];
    const [from, to] = [readTime(call.startedAt), readTime(time)];
    const elapsed = typeof from === "number" && typeof to === "number" && to >= from ? to - from : undefined;
    const event = eventFor({ ...call, duration_ms: call.duration_ms ?? elapsed }, outcome);
    if (typeof event === "string") {
      this.#skipped.set(id, event);
      return [];
    }
    this.#ended.add(id);
    this.#repeats.end(call);
    this.#skipped.delete(id);
    if (event.type === "tool.failed" && "output" in outcome && call.command !== undefined)
      (outcome.exitCode ? this.#nonZeroExits : this.#hiddenFailures).push(id);
    return [{ ...event, time }];
  }

  /** For a call that another record stands for. */
  protected forget(call: OpenCall): void {
    const id = eventIdOf(this.#repeats.numbered(call));
    for (const known of [this.#begun, this.#skipped, this.scriptedCalls]) known.delete(id);
  }
}
