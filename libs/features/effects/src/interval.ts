/**
 * A 95% confidence sequence for the difference of two rates: it holds however often it is looked at.
 *
 * Divide the data's likelihood averaged over a prior by its likelihood at the true pair of rates. That
 * ratio is a martingale of mean 1, so by Ville's inequality it ever reaches 20 with a chance of 5% at
 * most. The interval is every difference for which some pair of rates keeps the ratio under 20.
 */

export interface Arm {
  units: number;
  hits: number;
}

const ALPHA = 0.05;
const HALVINGS = 20;

/** Stirling's series, shifted up until it is exact to twelve digits. */
function logFactorial(n: number): number {
  if (n < 20) return logFactorial(n + 1) - Math.log(n + 1);
  return (
    n * Math.log(n) -
    n +
    Math.log(2 * Math.PI * n) / 2 +
    1 / (12 * n) -
    1 / (360 * n ** 3) +
    1 / (1260 * n ** 5)
  );
}

/** Under a Beta(1, 2) prior, since mistakes are more often rare than usual. Any prior is valid. */
function logAverageLikelihood({ units, hits }: Arm): number {
  return Math.LN2 + logFactorial(hits) + logFactorial(units - hits + 1) - logFactorial(units + 2);
}

function logLikelihood({ units, hits }: Arm, rate: number): number {
  return (hits && hits * Math.log(rate)) + (units - hits && (units - hits) * Math.log(1 - rate));
}

function slope({ units, hits }: Arm, rate: number): number {
  return hits / rate - (units - hits) / (1 - rate);
}

/** The point between the two at which `holds` stops being true. */
function boundary(inside: number, outside: number, holds: (point: number) => boolean): number {
  let [yes, no] = [inside, outside];
  for (let step = 0; step < HALVINGS; step++) {
    const middle = (yes + no) / 2;
    if (holds(middle)) yes = middle;
    else no = middle;
  }
  return (yes + no) / 2;
}

/** For the rate in `a` less the rate in `b`, rounded outwards to four places. */
export function differenceInterval(a: Arm, b: Arm): [low: number, high: number] {
  if (a.units === 0 || b.units === 0) return [-1, 1];
  const floor = logAverageLikelihood(a) + logAverageLikelihood(b) + Math.log(ALPHA);
  const isPlausible = (difference: number): boolean => {
    const rate = boundary(
      Math.max(0, -difference),
      Math.min(1, 1 - difference),
      (p) => slope(a, p + difference) + slope(b, p) > 0,
    );
    return logLikelihood(a, rate + difference) + logLikelihood(b, rate) > floor;
  };
  const observed = a.hits / a.units - b.hits / b.units;
  return [
    Math.floor(boundary(observed, -1, isPlausible) * 1e4) / 1e4,
    Math.ceil(boundary(observed, 1, isPlausible) * 1e4) / 1e4,
  ];
}

export type Verdict = "helps" | "harms" | "no_effect" | "undecided";

const NEGLIGIBLE = 0.05;

/** Of an interval for the rate of mistakes with a lesson, less the rate without it. */
export function verdictOf([low, high]: [number, number]): Verdict {
  if (low >= -NEGLIGIBLE && high <= NEGLIGIBLE) return "no_effect";
  if (high < 0) return "helps";
  return low > 0 ? "harms" : "undecided";
}

export function describeInterval(interval: [number, number]): string {
  return `${interval.map((end) => `${end > 0 ? "+" : ""}${(end * 100).toFixed(1)}`).join(" to ")} points`;
}
