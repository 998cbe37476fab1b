import { DAY_MS } from "@afterloop/events";
import { observeRuns, type Trial } from "../lifecycle.js";
import type { Outcome, Rule, Window } from "../rule.js";
import { type Run, stagesNamed } from "../run.js";
import type { DiagnosticsSettings } from "../settings.js";

type Threshold = DiagnosticsSettings["duration"];

interface Measure {
  threshold: Threshold;
  event: string;
  population: string;
  /** Zero for a run that has none. */
  of(run: Run): number;
  format(value: number): string;
}

/** The samples of a period that slides forward, kept in order of size. */
class Period {
  readonly #samples: { time: number; value: number }[];
  readonly #sorted: number[] = [];
  #first = 0;
  #next = 0;

  constructor(samples: { time: number; value: number }[]) {
    this.#samples = samples;
  }

  /** The median of `after < time <= until`, if that holds enough samples. */
  median(after: number, until: number, atLeast: number): number | undefined {
    const sorted = this.#sorted;
    for (let one = this.#samples[this.#next]; one && one.time <= until; one = this.#samples[++this.#next]) {
      const { value } = one;
      sorted.splice(sorted.findLastIndex((other) => other <= value) + 1, 0, value);
    }
    for (let one = this.#samples[this.#first]; one && one.time <= after; one = this.#samples[++this.#first]) {
      sorted.splice(sorted.indexOf(one.value), 1);
    }
    if (sorted.length < atLeast) return undefined;
    return ((sorted[(sorted.length - 1) >> 1] as number) + (sorted[sorted.length >> 1] as number)) / 2;
  }
}

/** Makes the comparison as of each run, so that a rise which has passed resolves instead of vanishing. */
function observeTrend(window: Window, measure: Measure): Outcome {
  const { ratio, days, min_runs } = measure.threshold;
  const samples = window.runs
    .map((run) => ({ run, time: run.time, value: measure.of(run) }))
    .filter(({ value }) => value > 0);
  const [latest, earlier] = [new Period(samples), new Period(samples)];
  let comparable = false;
  const trials = samples.map(({ run, time }): Trial => {
    const now = latest.median(time - days * DAY_MS, time, min_runs);
    const before = earlier.median(time - 2 * days * DAY_MS, time - days * DAY_MS, min_runs);
    comparable = now !== undefined && before !== undefined;
    if (now === undefined || before === undefined || now / before < ratio) return { run, hits: [] };
    const summary = `${days}-day median of ${measure.format(now)}, ${(now / before).toFixed(1)} times the ${measure.format(before)} before`;
    return { run, hits: [{ run, time, event: measure.event, summary }] };
  });
  const outcome = observeRuns(window, trials, {
    population: measure.population,
    verb: `ended ${days} days whose median was ${ratio} times that of the ${days} before`,
    fires: () => true,
    severity: () => "warning",
  });
  if (typeof outcome !== "object") return comparable || samples.length === 0 ? undefined : "too_few_runs";
  const last = outcome.occurrences.at(-1)?.summary;
  return outcome.status === "active"
    ? { ...outcome, fact: `${outcome.fact} The latest: a ${last}.` }
    : outcome;
}

function describe(subject: string, { ratio, days, min_runs }: Threshold): string {
  return `the median ${subject} of ${days} days is ${ratio} times that of the ${days} before, with ${min_runs} runs in each`;
}

export const duration: Rule = {
  id: "duration",
  category: "performance",
  title: "The <stage> stage has slowed down",
  hypothesis: "Its inputs have grown, or its provider has slowed.",
  impact: "Every item takes longer to get through the pipeline.",
  fires: (settings) => describe("duration", settings.duration),
  severity: "warning",
  observe: (window, stage) =>
    observeTrend(window, {
      threshold: window.settings.duration,
      event: "stage.finished",
      population: `runs with ${stage}`,
      // A skip is quick, so fewer of them would pass for a slowdown.
      of: (run) =>
        stagesNamed(run, stage).reduce(
          (sum, one) => sum + (one.outcome === "skipped" ? 0 : (one.duration_ms ?? 0)),
          0,
        ),
      format: (ms) => `${(ms / 1000).toFixed(1)} s`,
    }),
};

export const costGrowth: Rule = {
  id: "cost-growth",
  category: "cost",
  title: "Runs cost more than they did",
  hypothesis: "Prompts have grown, or more calls go to a dearer model.",
  impact: "The same work costs more, and comes nearer to the provider's limits.",
  fires: (settings) => describe("cost (else tokens) per run", settings["cost-growth"]),
  severity: "warning",
  observe(window) {
    const common = {
      threshold: window.settings["cost-growth"],
      event: "llm.called",
      population: "runs with a model call",
    };
    const priced = window.runs.filter(({ usage }) => usage?.cost).length >= 2 * common.threshold.min_runs;
    return observeTrend(
      window,
      priced
        ? {
            ...common,
            of: ({ usage }) => usage?.cost ?? 0,
            format: (cost) => `$${Number((cost / 1e9).toPrecision(3))}`,
          }
        : {
            ...common,
            of: ({ usage }) => usage?.tokens ?? 0,
            format: (tokens) => `${Math.round(tokens)} tokens`,
          },
    );
  },
};
