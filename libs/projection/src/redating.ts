// After a long jump in time, only later records can tell a pause from a wrong clock. So the events are folded as
// they are dated, in a way that can be undone. If the jump proves wrong, they are folded again with the right time.
import { DAY_MS, type Event } from "@afterloop/events";
import { type Clock, isHistory, STEP_MS, sourceOf, type Written } from "./clock.js";
import { key } from "./contract.js";
import type { ProjectState } from "./project-state.js";

/** Shorter pauses are too common to pay for this. An event that is less far ahead keeps its date. */
const LONG_JUMP_MS = 7 * DAY_MS;
/** After this many events, a jump stands. */
const MAX_EVENTS = 500;

/** A long jump that can still be undone. */
export interface Doubt {
  /** The project's clock just before it. */
  before: Clock;
  firstWritten: number;
  lastWritten: number;
  /** How many events have been folded since. */
  events: number;
  /** A session or run that has since written at an earlier time. */
  dissenter?: string;
}

export type Logged = Written & { offset: number };

const eventKey = (index: number) => key<Logged>("~event", index);

/**
 * Call it before each event. If the event shows that a jump was wrong, this puts the state back as it was before the
 * jump. It then gives the keys that have changed, and the events that must be folded again before this one.
 */
export function undoWrongJump(
  state: ProjectState,
  next: Logged,
): { keys: string[]; events: Logged[] } | undefined {
  const { doubt } = state;
  if (!doubt || !disproves(next, doubt, state.time)) return undefined;
  const folded = Array.from({ length: doubt.events }, (_, index) => state.get(eventKey(index)) as Logged);
  const keys = state.endDoubt({ undo: true });
  const now = isHistory(next) ? next.writtenAt : Math.min(next.event.time, next.writtenAt);
  const events = folded.map(({ event, writtenAt, offset }, index) => {
    if (writtenAt <= now + DAY_MS) return { event: Object.freeze(event), writtenAt, offset };
    // A millisecond apart, so that they keep their order. A signed time cannot be changed.
    const time = "signature" in event ? event.time : Math.min(event.time, now - folded.length + index);
    return { event: Object.freeze({ ...event, time }) as Event, writtenAt: now, offset };
  });
  return { keys, events };
}

/** One record is enough against a jump that is not believed, if it agrees with the clock. Otherwise it takes two sources. */
function disproves({ event, writtenAt }: Written, doubt: Doubt, { present }: Clock): boolean {
  if (writtenAt >= doubt.lastWritten - DAY_MS || writtenAt < doubt.before.present - STEP_MS) return false;
  // Where the project began with the jump, a clock that is below it may be the wrong one.
  const isClockSound = doubt.before.present > 0 || present >= doubt.firstWritten;
  if (isClockSound && present < doubt.lastWritten - DAY_MS && writtenAt >= present - STEP_MS) return true;
  const source = sourceOf(event);
  doubt.dissenter ??= source;
  return source !== undefined && source !== doubt.dissenter;
}

/** Call it before the event moves the clock. */
export function doubtLongJump(state: ProjectState, next: Written): void {
  const { time: clock, doubt } = state;
  const { writtenAt } = next;
  if (writtenAt <= (clock.jump?.lastWritten ?? clock.present) + LONG_JUMP_MS || isHistory(next)) return;
  if (doubt && clock.present < doubt.firstWritten) return;
  if (doubt) state.endDoubt({ undo: false });
  state.doubt = {
    before: structuredClone(clock),
    firstWritten: writtenAt,
    lastWritten: writtenAt,
    events: 0,
  };
}

/** Call it once the event is folded. */
export function keepWhileInDoubt(state: ProjectState, { event, writtenAt, offset }: Logged): void {
  const { time: clock, doubt } = state;
  if (!doubt) return;
  // A project's first event is a jump from nothing. Every project has one, so that doubt ends as early as it can.
  const settledAt = doubt.firstWritten + (doubt.before.present > 0 ? DAY_MS : 0);
  doubt.lastWritten = Math.max(doubt.lastWritten, writtenAt);
  const isSettled = clock.present >= Math.max(settledAt, doubt.lastWritten - LONG_JUMP_MS);
  if (isSettled || doubt.events === MAX_EVENTS) state.endDoubt({ undo: false });
  else state.set(eventKey(doubt.events++), { event, writtenAt, offset });
}
