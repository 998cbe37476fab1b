import { type FindingsFile, rankOf, type Severity, VIEW_IN_DOUBT } from "@afterloop/diagnostics";
import { counted, dayOf } from "@afterloop/events";
import { type Globals, withReports } from "../context.js";
import { warnOfLevers } from "../levers.js";
import { report } from "../output.js";

export async function run(options: Globals & { failOn?: Severity }): Promise<number> {
  const file = await withReports(options, (reports) => {
    warnOfLevers(reports.settings);
    return reports.findings();
  });
  report(options, file, describeFindings(file));
  const { failOn } = options;
  if (failOn && file.gaps.some(({ id }) => id === VIEW_IN_DOUBT)) return 1;
  return Number(
    file.findings.some(
      ({ status, severity }) => failOn && status === "active" && rankOf(severity) >= rankOf(failOn),
    ),
  );
}

function describeFindings({ status, window, findings, gaps }: FindingsFile): string {
  const none = gaps.some(({ id }) => id === VIEW_IN_DOUBT)
    ? "No runs are known."
    : "No runs yet. Send run.finished and stage.finished events, or `afterloop import` past ones.";
  return [
    window.from === null || window.to === null
      ? none
      : `Status: ${status}. ${counted(window.runs, "run")}, ${dayOf(window.from)} to ${dayOf(window.to)}.`,
    ...findings.map(({ key, status, severity, title, fact, lever }) =>
      [
        `${(status === "active" ? severity : status).padEnd(10)}${title} (${key})`,
        fact,
        ...(lever ? [`Where to look: afterloop insights --finding ${key}`] : []),
      ].join(`\n${" ".repeat(10)}`),
    ),
    ...gaps.map(({ title, detail }) => `${"gap".padEnd(10)}${title}\n${" ".repeat(10)}${detail}`),
  ].join("\n\n");
}
