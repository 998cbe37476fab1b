// The time that a project's windows and lifetimes follow. It depends on the log alone, so a replay gives the same.
import { DAY_MS, type Event } from "@afterloop/events";

/** A step forward of up to this much is believed at once. */
export const STEP_MS = DAY_MS / 24;

export interface Clock {
  /** The latest event time that is believed. */
  time: number;
  /** The time of writing that is believed. Zero until there is one. */
  present: number;
  /** A longer step than `STEP_MS`, which only one session or run has shown so far. */
  jump?: { source?: string; firstWritten: number; lastWritten: number; time: number };
}

/** An event, with the time at which the log took it. One wrong clock can have set both. */
export interface Written {
  event: Event;
  writtenAt: number;
}

/** The events of one session or run are taken to come from one clock. */
export function sourceOf(event: Event): string | undefined {
  const { session, run } = event as { session?: string; run?: string };
  return session ?? run;
}

/** Whether it was dated long before it was written, as in an import. The writer's clock did not date it then. */
export function isHistory({ event, writtenAt }: Written): boolean {
  return event.time < writtenAt - DAY_MS;
}

/** Takes in the project's next event. */
export function advance(clock: Clock, written: Written): void {
  const { event, writtenAt } = written;
  const time = Math.min(event.time, writtenAt);
  const isNear = (): boolean => writtenAt <= clock.present + STEP_MS;
  if (!isNear()) {
    const { jump } = clock;
    const source = sourceOf(event);
    if (!isHistory(written)) {
      if (jump && confirms(jump, source, writtenAt)) {
        clock.present = Math.min(jump.lastWritten, writtenAt);
        clock.time = Math.max(clock.time, Math.min(jump.time, writtenAt));
        clock.jump = undefined;
      }
    } else if (clock.present === 0 && !jump) {
      clock.present = writtenAt;
    } else {
      if (source === undefined || source !== jump?.source) clock.time = Math.max(clock.time, time);
      return;
    }
    if (!isNear()) {
      noteJump(clock, source, time, writtenAt);
      return;
    }
  }
  // A record from a clock that is behind says nothing against a jump.
  if (writtenAt >= clock.present - STEP_MS) clock.jump = undefined;
  clock.time = Math.max(clock.time, time);
  clock.present = Math.max(clock.present, writtenAt);
}

/** A jump is believed once a second session or run shows it, or once it has lasted for a day. */
function confirms(jump: NonNullable<Clock["jump"]>, source: string | undefined, writtenAt: number): boolean {
  const isSecond = source !== undefined && jump.source !== undefined && source !== jump.source;
  const hasLasted = writtenAt >= jump.firstWritten + DAY_MS;
  return isSecond || hasLasted;
}

function noteJump(clock: Clock, source: string | undefined, time: number, writtenAt: number): void {
  const { jump } = clock;
  if (jump && writtenAt >= jump.firstWritten - STEP_MS) {
    jump.source ??= source;
    jump.lastWritten = Math.max(jump.lastWritten, writtenAt);
    jump.time = Math.max(jump.time, time);
  } else {
    clock.jump = { source, firstWritten: writtenAt, lastWritten: writtenAt, time };
  }
}
