import { compareText } from "@afterloop/events";
import { type Key, key, type ReadableState, type State } from "@afterloop/projection";
import { type Arm, differenceInterval, type Verdict, verdictOf } from "./interval.js";

/** Ids come from producers, so both lists are bounded. */
const MAX_LESSONS = 200;
const MAX_PER_UNIT = 100;

type ArmName = "deliver" | "holdout";

/** An item, a run or a session. Its events may arrive in any order. */
export interface Unit {
  /** The first time that each lesson was loaded or withheld. */
  served?: [lesson: string, arm: ArmName, time: number][];
  /** The last time that each signal occurred. */
  signals?: [lesson: string, time: number][];
  ended?: number;
  /** Of a run: the item that it was served for, to which its signals also belong. */
  item?: string;
}

interface Totals extends Record<ArmName, Arm> {
  id: string;
  first_seen: number;
  last_seen: number;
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
  count(state, unit, -1);
  change(unit);
  if (count(state, unit, 1)) state.touch(view);
  state.set(at, unit);
  return unit;
}

function count(state: State, { served, signals = [], ended }: Unit, sign: 1 | -1): boolean {
  if (ended === undefined || !served) return false;
  const all = state.get(TOTALS) ?? [];
  for (const [id, arm, since] of served) {
    if (!all.some((one) => one.id === id) && all.length < MAX_LESSONS) {
      all.push({
        id,
        deliver: { units: 0, hits: 0 },
        holdout: { units: 0, hits: 0 },
        first_seen: ended,
        last_seen: ended,
      });
    }
    const totals = all.find((one) => one.id === id);
    if (!totals) continue;
    totals[arm].units += sign;
    if (signals.some(([lesson, time]) => lesson === id && time >= since)) totals[arm].hits += sign;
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

export function signal(unit: Unit, signals: NonNullable<Unit["signals"]>): void {
  const latest = new Map(unit.signals);
  for (const [id, time] of signals) latest.set(id, Math.max(time, latest.get(id) ?? 0));
  unit.signals = [...latest].slice(0, MAX_PER_UNIT);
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
