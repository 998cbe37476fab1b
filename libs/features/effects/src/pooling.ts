/**
 * One verdict over several lessons, from the sum of their arms.
 *
 * A unit counts once for each of its lessons, and its mistakes go together. But each lesson's arm is drawn apart. So
 * if no lesson does anything, then whatever mistakes occur, the arms are still independent draws with one chance; and
 * the likelihood ratio is bounded by a martingale in those draws. The 5% holds as long as all have the same holdout.
 */
import { type Arm, describeInterval, differenceInterval, type Verdict, verdictOf } from "./interval.js";

const MAX_GROWTH = 1024;
const REFINEMENTS = 8;

export interface Arms {
  deliver: Arm;
  holdout: Arm;
}

export interface Pooled extends Arms {
  verdict: Verdict;
  interval: [low: number, high: number];
  more_units?: number;
}

const unitsOf = ({ deliver, holdout }: Arms): number => deliver.units + holdout.units;

/** Each list is one project's lessons, which share their units. */
export function pool(projects: readonly (readonly Arms[])[]): Pooled | undefined {
  const all = projects.flat();
  if (all.length === 0) return undefined;
  const sum = (arm: keyof Arms): Arm => ({
    units: all.reduce((total, one) => total + one[arm].units, 0),
    hits: all.reduce((total, one) => total + one[arm].hits, 0),
  });
  const arms = { deliver: sum("deliver"), holdout: sum("holdout") };
  const interval = differenceInterval(arms.deliver, arms.holdout);
  const units = projects.reduce((total, lessons) => total + Math.max(0, ...lessons.map(unitsOf)), 0);
  return { ...arms, verdict: verdictOf(interval), interval, more_units: unitsToVerdict(arms, units) };
}

/** How many more units would bring a verdict if the rates stayed as they are. Undefined with a verdict, or with none in sight. */
export function unitsToVerdict(arms: Arms, units = unitsOf(arms)): number | undefined {
  const isDecidedAt = (growth: number): boolean => {
    const grown = ({ units, hits }: Arm): Arm => ({ units: units * growth, hits: hits * growth });
    return verdictOf(differenceInterval(grown(arms.deliver), grown(arms.holdout))) !== "undecided";
  };
  if (isDecidedAt(1) || !isDecidedAt(MAX_GROWTH)) return undefined;
  let [low, high] = [1, MAX_GROWTH];
  for (let step = 0; step < REFINEMENTS; step++) {
    const middle = Math.sqrt(low * high);
    if (isDecidedAt(middle)) high = middle;
    else low = middle;
  }
  return Math.ceil(units * (high - 1));
}

export function describePooled({ verdict, deliver, holdout, interval, more_units }: Pooled): string {
  const rates = `${deliver.hits} of ${deliver.units} with, and ${holdout.hits} of ${holdout.units} without`;
  const wait =
    more_units === undefined
      ? ""
      : ` A verdict is likely to need ${more_units.toLocaleString("en-US")} more sessions or runs.`;
  return `All lessons together: ${verdict.replace("_", " ")}. Their mistakes occurred in ${rates}: ${describeInterval(interval)}.${wait}`;
}
