import { differenceInterval, type Verdict, verdictOf } from "../../libs/features/lessons/src/interval.js";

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
