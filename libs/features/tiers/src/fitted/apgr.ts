import { AfterloopError } from "@afterloop/events";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

const RESAMPLES = 200;
const CURVE_STEPS = 10;

/** Each tier's quality on one text. */
export interface Outcome {
  low: number;
  high: number;
}

export interface Scored extends Outcome {
  score: number;
}

export interface Evaluation {
  apgr: number;
  /** 95%, by the bootstrap. */
  interval: [number, number];
  /** The mean quality with this share of the texts, the highest scores first, on the high tier. */
  curve: { high_share: number; quality: number }[];
}

const rounded = (value: number): number => Math.round(value * 1e4) / 1e4;

const inOrder = (all: readonly Scored[]): Scored[] => all.toSorted((a, b) => b.score - a.score);

/** Texts that tie share their gain, as they do on average over their orders. Each is taken so many times. */
function gainsOf(ordered: readonly Scored[], times?: Uint8Array): number[] {
  const gains = Array<number>(ordered.length);
  let [from, sum, count] = [0, 0, 0];
  ordered.forEach(({ low, high, score }, index) => {
    sum += (high - low) * (times?.[index] ?? 1);
    count += times?.[index] ?? 1;
    if (ordered[index + 1]?.score === score) return;
    for (; from <= index; from++) gains[from] = sum / (count || 1);
    sum = count = 0;
  });
  return gains;
}

/** Of gains that are in order, with each taken so many times. */
function areaOf(gains: readonly number[], times?: Uint8Array): number {
  let [recovered, area] = [0, 0];
  gains.forEach((gain, index) => {
    for (let left = times?.[index] ?? 1; left > 0; left--) {
      recovered += gain;
      area += recovered;
    }
  });
  return area / recovered / (gains.length + 1);
}

/** The mean, over every number of texts that could go to the high tier, of the share of its gain that they recover. */
export function apgrOf(all: readonly Scored[]): number {
  return rounded(areaOf(gainsOf(inOrder(all))));
}

/** Throws BAD_REQUEST if there is nothing for a router to find. */
export function checkOutcomes(all: readonly Outcome[], atLeast: number): void {
  const gains = all.map(({ low, high }) => high - low);
  const problem =
    (all.length < atLeast && `there are too few examples: ${all.length}, of ${atLeast} at least`) ||
    (gains.every((gain) => Math.abs(gain - (gains[0] as number)) < 1e-9) &&
      "the examples are all of one class: high gains the same over low in each") ||
    (gains.reduce((sum, gain) => sum + gain) <= 0 &&
      "high is no better than low on average; higher must mean better");
  if (problem) throw new AfterloopError("BAD_REQUEST", problem);
}

export function evaluate(all: readonly Scored[]): Evaluation {
  const ordered = inOrder(all);
  const random = xoroshiro128plus(1);
  // A resample keeps the order, so only ties have to be averaged again.
  const resampled = Array.from({ length: RESAMPLES }, () => {
    const times = new Uint8Array(all.length);
    for (const _ of all) (times[uniformInt(random, 0, all.length - 1)] as number)++;
    return areaOf(gainsOf(ordered, times), times);
  })
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  const at = (share: number): number => rounded(resampled[Math.floor(share * resampled.length)] ?? 0);
  const qualities = qualitiesOf(all);
  return {
    apgr: apgrOf(all),
    interval: [at(0.025), at(0.975)],
    curve: Array.from({ length: CURVE_STEPS + 1 }, (_, step) => ({
      high_share: step / CURVE_STEPS,
      quality: rounded(qualities[Math.round((step / CURVE_STEPS) * all.length)] as number),
    })),
  };
}

/** The mean quality, by how many texts go to the high tier. */
export function qualitiesOf(all: readonly Scored[]): number[] {
  let total = all.reduce((sum, { low }) => sum + low, 0);
  return [0, ...gainsOf(inOrder(all))].map((gain) => {
    total += gain;
    return total / all.length;
  });
}
