import { type Event, messageOf } from "@afterloop/events";
import { type Erasure, erasedBefore, readErasures } from "./erasures.js";
import type { Log } from "./log.js";

/** An event this recent is happening now, and its publish need not wait for the erasures to be read. */
const LIVE_MS = 100;

/**
 * Resolves once the events are durable, to the number that were left out. Those are a session's events from before
 * an erasure of it or of its project: a transcript or a spool still has them, and would bring them back.
 */
export async function publish(log: Log, events: readonly Event[]): Promise<number> {
  const now = Date.now();
  const mayBeErased = events.some((event) => "session" in event && event.time < now - LIVE_MS);
  const isErased = erasedBefore(mayBeErased ? await readErasures(log).catch(noneIfForbidden) : [], now);
  const kept = events.filter((event) => !isErased(event));
  if (kept.length > 0) await log.append(await log.codec.encode(kept));
  return events.length - kept.length;
}

/** A producer may have the right to write and none to read. */
function noneIfForbidden(error: unknown): Erasure[] {
  if (/authoriz/i.test(messageOf(error))) return [];
  throw error;
}
