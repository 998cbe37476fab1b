// Numbers the calls of a session that share an id, as when a model starts each answer at `call_0`. The first
// that gives an event keeps the plain id, since that is the one that a hook's event stands for.
import { isUnique, type ToolCall } from "./tool-calls.js";

export interface RecordedCall extends ToolCall {
  /** Tells it from other calls with its id, and is the same each time the transcript shows it. Without it, it is the latest. */
  record?: unknown;
}

export interface Uses {
  latest?: unknown;
  /** The number of each record that gave an event. */
  ended: Map<unknown, number>;
}

/** How the session has used this call's id so far. Undefined for an id that is never used twice. */
export function usesOf({ session, id }: ToolCall, all: Map<string, Uses>): Uses | undefined {
  if (isUnique(id)) return undefined;
  const key = `${session}\n${id}`;
  const uses = all.get(key) ?? { ended: new Map() };
  all.set(key, uses);
  return uses;
}

export function numbered<Call extends RecordedCall>(call: Call, uses: Uses | undefined): Call {
  if (!uses) return call;
  const record = call.record ?? uses.latest;
  return { ...call, record, repeat: uses.ended.get(record) ?? uses.ended.size };
}
