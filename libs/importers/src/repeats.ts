import { isUnique, type ToolCall } from "./tool-calls.js";

export interface RecordedCall extends ToolCall {
  /** Tells it from other calls with its id, and is the same each time the transcript shows it. Without it, it is the latest. */
  record?: unknown;
}

interface Uses {
  latest?: unknown;
  /** The number of each record that gave an event. */
  ended: Map<unknown, number>;
}

/**
 * Numbers the calls of a session that share an id, as when a model starts each answer at `call_0`. The first
 * that gives an event keeps the plain id, since that is the one that a hook's event stands for.
 */
export class Repeats {
  readonly #uses = new Map<string, Uses>();

  begin(call: RecordedCall): void {
    const uses = this.#usesOf(call);
    if (uses) uses.latest = call.record ?? uses.latest;
  }

  numbered<Call extends RecordedCall>(call: Call): Call {
    const uses = this.#usesOf(call);
    if (!uses) return call;
    const record = call.record ?? uses.latest;
    return { ...call, record, repeat: uses.ended.get(record) ?? uses.ended.size };
  }

  /** Takes a numbered call that gave an event. */
  end(call: RecordedCall): void {
    this.#usesOf(call)?.ended.set(call.record, call.repeat ?? 0);
  }

  #usesOf({ session, id }: ToolCall): Uses | undefined {
    if (isUnique(id)) return undefined;
    const key = `${session}\n${id}`;
    const uses = this.#uses.get(key) ?? { ended: new Map() };
    this.#uses.set(key, uses);
    return uses;
  }
}
