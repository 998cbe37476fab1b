import { describeInterval, type Effect } from "@afterloop/lessons";
import { type Globals, withReports } from "../context.js";
import { report, table } from "../output.js";

export function run(options: Globals): Promise<number> {
  return withReports(options, async (reports) => {
    const effects = await reports.effects();
    const none =
      reports.settings.lessons.holdout > 0
        ? "No unit that was served a lesson has ended yet."
        : "Nothing is measured. Set lessons.holdout in afterloop.yaml, to 0.5 for the quickest answer.";
    report(options, { effects }, effects.length > 0 ? effectsTable(effects) : none);
    return 0;
  });
}

export function effectsTable(effects: Effect[]): string {
  return table([
    ["LESSON", "VERDICT", "MISTAKES WITH IT", "WITHOUT", "DIFFERENCE"],
    ...effects.map(({ id, verdict, deliver, holdout, interval }) => [
      id,
      verdict,
      `${deliver.hits} of ${deliver.units}`,
      `${holdout.hits} of ${holdout.units}`,
      describeInterval(interval),
    ]),
  ]);
}
