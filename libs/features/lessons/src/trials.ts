import { compareText, DAY_MS } from "@afterloop/events";
import { type Key, key, type ReadableState, type State } from "@afterloop/projection";
import { type Arm, differenceInterval, type Verdict, verdictOf } from "./interval.js";

/** Ids come from producers, so both lists are bounded. */
const MAX_LESSONS = 200;
const MAX_EXAMPLES = 20;
export const MAX_PER_UNIT = 100;

/** How long after its last event a unit can still be corrected. What it added to the totals stays. */
const UNIT_LIFETIME_MS = 180 * DAY_MS;

type ArmName = "deliver" | "holdout";

/** `run` marks a signal that named no item, and that this run has passed on to one. */
export type Signal = [lesson: string, time: number, run?: string];

/** An item, a run or a session. Its events may arrive in any order. */
export interface Unit {
  /** The first time that each lesson was loaded or withheld. */
  served?: [lesson: string, arm: ArmName, time: number][];
  /** The last time that each signal occurred. */
  signals?: Signal[];
  ended?: number;
  /** Of a run: its latest reads for an item, oldest first. */
  reads?: [time: number, item: string][];
  /** Of a run: its latest signals that named no item, oldest first. */
  unnamed?: Signal[];
}

interface Totals extends Record<ArmName, Arm> {
  id: string;
  first_seen: number;
  last_seen: number;
  /** The latest units to end in which the mistake occurred, oldest first. */
  examples: { unit: string; arm: ArmName; time: number }[];
}

export interface Effect extends Totals {
  verdict: Verdict;
  /** For the rate of mistakes with the lesson, less the rate without it. */
  interval: [low: number, high: number];
}

export interface EffectsView {
  schema_version: 1;
  effects: Effect[];
}

const TOTALS = key<Totals[]>("totals");

export function unitKey(kind: "item" | "run" | "session", id: string): Key<Unit> {
  return key(kind, id);
}

/** Takes the unit out of the totals, changes it and puts it back, so that a late event corrects them. */
export function update(state: State, at: Key<Unit>, view: string, change: (unit: Unit) => void): Unit {
  const unit = state.get(at) ?? {};
  count(state, at, unit, -1);
  change(unit);
  if (count(state, at, unit, 1)) state.touch(view);
  state.set(at, unit, UNIT_LIFETIME_MS);
  return unit;
}

function count(state: State, unit: string, { served, signals = [], ended }: Unit, sign: 1 | -1): boolean {
  if (ended === undefined || !served) return false;
  const all = state.get(TOTALS) ?? [];
  for (const [id, arm, since] of served) {
    let totals = all.find((one) => one.id === id);
    if (!totals) {
      if (all.length === MAX_LESSONS) continue;
      totals = {
        id,
        deliver: { units: 0, hits: 0 },
        holdout: { units: 0, hits: 0 },
        first_seen: ended,
        last_seen: ended,
        examples: [],
      };
      all.push(totals);
    }
    totals[arm].units += sign;
    if (signals.some(([lesson, time]) => lesson === id && time >= since)) {
      totals[arm].hits += sign;
      const others = totals.examples.filter((one) => one.unit !== unit);
      totals.examples = (sign > 0 ? [...others, { unit, arm, time: ended }] : others)
        .sort((a, b) => a.time - b.time || compareText(a.unit, b.unit))
        .slice(-MAX_EXAMPLES);
    }
    totals.first_seen = Math.min(totals.first_seen, ended);
    totals.last_seen = Math.max(totals.last_seen, ended);
  }
  state.set(TOTALS, all);
  return true;
}

export function serve(unit: Unit, delivered: string[], heldOut: string[], time: number): void {
  const served = unit.served ?? [];
  for (const id of [...heldOut, ...delivered]) {
    const known = served.findIndex(([lesson]) => lesson === id);
    if (known === -1 ? served.length < MAX_PER_UNIT : time < (served[known]?.[2] ?? 0)) {
      served[known === -1 ? served.length : known] = [id, heldOut.includes(id) ? "holdout" : "deliver", time];
    }
  }
  if (served.length > 0) unit.served = served;
}

/** A unit with many signals no longer notes which run passed one on, so that each lesson still has room. */
export function signal(unit: Unit, signals: Signal[], run?: string): void {
  for (const [id, time] of signals) {
    unit.signals ??= [];
    const from = unit.signals.length < MAX_PER_UNIT ? run : undefined;
    const known = unit.signals.find((one) => one[0] === id && one[2] === from);
    if (known) known[1] = Math.max(known[1], time);
    else if (unit.signals.length < 2 * MAX_PER_UNIT) unit.signals.push(from ? [id, time, from] : [id, time]);
  }
}

export function end(unit: Unit, time: number): void {
  unit.ended = Math.min(time, unit.ended ?? time);
}

export function renderEffects(state: ReadableState): EffectsView | undefined {
  const effects = state.get(TOTALS)?.map((totals): Effect => {
    const interval = differenceInterval(totals.deliver, totals.holdout);
    return { ...totals, verdict: verdictOf(interval), interval };
  });
  return effects && { schema_version: 1, effects: effects.sort((a, b) => compareText(a.id, b.id)) };
}
