import { differenceInterval, type Verdict, verdictOf } from "../../libs/features/effects/src/interval.js";

export interface Experiment {
  /** The true rates of the mistake. */
  deliver: number;
  holdout: number;
  /** The share of units that is held out. */
  share: number;
  units: number;
  trials: number;
}

/** The share of trials that ever gave one of these verdicts, looking after every unit. */
export function shareEver(verdicts: Verdict[], experiment: Experiment, random: () => number): number {
  let count = 0;
  for (let trial = 0; trial < experiment.trials; trial++) {
    const arms = { deliver: { units: 0, hits: 0 }, holdout: { units: 0, hits: 0 } };
    for (let unit = 0; unit < experiment.units; unit++) {
      const arm = random() < experiment.share ? "holdout" : "deliver";
      arms[arm].units++;
      if (random() < experiment[arm]) arms[arm].hits++;
      if (!verdicts.includes(verdictOf(differenceInterval(arms.deliver, arms.holdout)))) continue;
      count++;
      break;
    }
  }
  return count / experiment.trials;
}

/**
 * The same for the pooled verdict over several lessons, which cut their mistakes' rates to `left` of what they were.
 * A session's mistakes go together: a third of the sessions have nearly all of them.
 */
export function pooledShareEver(
  verdicts: Verdict[],
  {
    rates,
    left,
    share,
    units,
    trials,
  }: { rates: number[]; left: number } & Omit<Experiment, "deliver" | "holdout">,
  random: () => number,
): number {
  let count = 0;
  for (let trial = 0; trial < trials; trial++) {
    const arms = { deliver: { units: 0, hits: 0 }, holdout: { units: 0, hits: 0 } };
    for (let unit = 0; unit < units; unit++) {
      const proneness = random() < 1 / 3 ? 2.8 : 0.1;
      for (const rate of rates) {
        const arm = random() < share ? "holdout" : "deliver";
        arms[arm].units++;
        if (random() < rate * proneness * (arm === "deliver" ? left : 1)) arms[arm].hits++;
      }
      if (!verdicts.includes(verdictOf(differenceInterval(arms.deliver, arms.holdout)))) continue;
      count++;
      break;
    }
  }
  return count / trials;
}
