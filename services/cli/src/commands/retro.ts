import { Analyst, endpointOf } from "@afterloop/analyst";
import { AfterloopError, dayOf } from "@afterloop/events";
import { type RetroItem, type RetroView, retroProjection } from "@afterloop/retro";
import { type Globals, withReports } from "../context.js";
import { tryCatchUp } from "../fold.js";
import { report, table, tell } from "../output.js";

export function run(options: Globals & { analyze?: boolean }): Promise<number> {
  return withReports(options, async (reports, backend) => {
    const { retro } = reports.settings;
    let analyst: Analyst | undefined;
    if (options.analyze) {
      const endpoint = endpointOf(retro);
      if (typeof endpoint === "string")
        throw new AfterloopError("INVALID_SETTINGS", `the analyst is ${endpoint}`);
      analyst = new Analyst(backend, endpoint);
      await analyst.review(reports.project);
      await tryCatchUp(backend, [retroProjection(retro)]);
      if (!options.json) tell(table(Object.entries(analyst.counters)));
    }
    const view = await reports.retro();
    const none = retro.enabled
      ? "No retros yet. An item gets one after item.pr_closed and item.closed."
      : "Retros are switched off.";
    report(
      options,
      { ...view, analyst: analyst?.counters },
      view.items.length > 0 ? describeRetro(view) : none,
    );
    return analyst?.counters.failed ? 1 : 0;
  });
}

function describeItem({ item, title, closed_at, arm, findings, analysis }: RetroItem): string {
  return [
    `${[item, title].filter(Boolean).join("  ")}  (closed ${dayOf(closed_at)}, arm ${arm})`,
    ...findings.map(({ id, severity, detail }) => `  ${severity.padEnd(7)}${id}: ${detail}`),
    ...(analysis
      ? [
          "  Model-generated retro analysis",
          `    Root cause: ${JSON.stringify(analysis.root_cause_hypothesis)}`,
          `    Improvement: ${JSON.stringify(analysis.process_improvement)}`,
        ]
      : []),
  ].join("\n");
}

function describeRetro({ items, arms, comparison }: RetroView): string {
  return [
    ...items.toReversed().map(describeItem),
    table([
      ["ARM", "ITEMS", "MEAN FIX ATTEMPTS", "MEAN CI FAILURES", "MEAN KICKS"],
      ...arms.map(Object.values),
    ]),
    comparison
      ? table([
          ["DELIVER LESS HOLDOUT", "MEAN", "95% INTERVAL"],
          ...comparison.map(({ measure, difference, interval }) => [
            measure,
            difference,
            interval.join(" to "),
          ]),
        ])
      : "Too few items to compare deliver with holdout.",
  ].join("\n\n");
}
