import { counted, percent } from "@afterloop/events";
import { classify, describeStop } from "../classify.js";
import { byShare, observeRuns, populationOf } from "../lifecycle.js";
import type { Occurrence, Rule } from "../rule.js";
import { type Run, type Stage, skipOf, stagesNamed } from "../run.js";

export const runsFailed: Rule = {
  id: "runs-failed",
  category: "reliability",
  title: "Runs are failing",
  hypothesis: "A stage crashed, or something that the run depends on was unavailable.",
  impact: "The work of a failed run is lost until someone starts it again.",
  fires: (settings) => `${counted(settings["runs-failed"].count, "run")} failed`,
  severity: "critical",
  observe(window) {
    const trials = populationOf(window, (run) => {
      const { end, stages, skips, verdicts } = run;
      if (end?.outcome !== "failed") return (stages ?? skips ?? verdicts) && [];
      return [{ run, time: end.time, event: "run.finished", summary: `${end.workflow ?? "The run"} failed` }];
    });
    return observeRuns(window, trials, {
      population: "runs",
      verb: "failed",
      fires: ({ total }) => total >= window.settings["runs-failed"].count,
      severity: () => "critical",
    });
  },
};

export const stageFailures: Rule = {
  id: "stage-failures",
  category: "reliability",
  title: "The <stage> stage fails without a reason",
  hypothesis: "The stage throws before it reaches a decision.",
  impact: "Items stop at this stage, and nothing tells their owners why.",
  fires: (settings) => `a stage failed ${counted(settings["stage-failures"].count, "time")} with no reason`,
  severity: "critical",
  observe(window, stage) {
    const trials = populationOf(window, (run) =>
      stagesNamed(run, stage)
        .filter(({ outcome, reason }) => outcome === "failed" && !reason)
        .map(({ time, item }) => ({ run, time, item, event: "stage.finished", summary: `${stage} failed` })),
    );
    return observeRuns(window, trials, {
      population: `runs with ${stage}`,
      verb: "failed in it with no reason",
      fires: ({ total }) => total >= window.settings["stage-failures"].count,
      severity: () => "critical",
    });
  },
};

/** Whichever of the stage's own result and a skip came to nothing; a delivery outranks both. */
function fruitless(run: Run, stage: string, failed: (result: Stage) => boolean): Occurrence[] | undefined {
  const result = run.stages?.findLast((one) => one.stage === stage);
  const skip = skipOf(run, stage);
  const stop = skip ?? result;
  // A pull request that is already approved needs no fix, so this was no attempt at one.
  if (!stop || stop.reason === "approved") return undefined;
  if (result?.delivered || (result && !skip && !failed(result))) return [];
  const event = skip ? "guardrail.skipped" : "stage.finished";
  return [
    { run, time: stop.time, item: stop.item, event, summary: describeStop(stop), nature: classify(stop) },
  ];
}

export const autofixIneffective: Rule = {
  id: "autofix-ineffective",
  category: "autofix",
  title: "Auto-fix often delivers nothing",
  hypothesis: "The model is not shown the files that the review asks it to change.",
  impact: "Each empty attempt costs a model call and a review cycle, and ends with a person.",
  fires: ({ "autofix-ineffective": { share, min_runs } }) =>
    `${percent(share)} of auto-fix runs delivered nothing, of ${min_runs} at least`,
  severity: "warning if anomalies alone reach the share, else info",
  observe(window) {
    const trials = populationOf(window, (run) =>
      fruitless(run, "autofix", ({ outcome, delivered }) => delivered === false || outcome !== "success"),
    );
    const test = byShare(window.settings["autofix-ineffective"]);
    return observeRuns(window, trials, { ...test, population: "auto-fix runs", verb: "delivered nothing" });
  },
};

export const codegenBlocked: Rule = {
  id: "codegen-blocked",
  category: "generation",
  title: "Generation is often skipped",
  hypothesis: "Issues reach generation without the detail or the files that it needs.",
  impact: "Accepted issues produce no pull request.",
  fires: ({ "codegen-blocked": { share, min_runs } }) =>
    `${percent(share)} of generation runs were skipped, of ${min_runs} at least`,
  severity: "warning if anomalies alone reach the share, else info",
  observe(window) {
    const trials = populationOf(window, (run) =>
      fruitless(run, "generation", ({ outcome }) => outcome === "skipped"),
    );
    const test = byShare(window.settings["codegen-blocked"]);
    return observeRuns(window, trials, { ...test, population: "generation runs", verb: "skipped it" });
  },
};
