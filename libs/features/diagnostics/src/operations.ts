import { defineOperation, type FindingsFile, findingsFile, type Severity } from "@afterloop/descriptors";
import { AfterloopError, counted, dayOf } from "@afterloop/events";
import { z } from "zod";
import { rankOf } from "./findings.js";
import { draftInsights } from "./insights.js";
import { VIEW_IN_DOUBT } from "./report.js";

export const getFindings = defineOperation({
  name: "findings",
  summary: "show what is wrong with the project's pipeline; as JSON, this is findings.json",
  scope: "read",
  tool: "findings",
  input: z.object({}),
  output: findingsFile,
  run: (_, context) => context.findings(),
  describe: describeFindings,
});

export const getInsights = defineOperation({
  name: "insights",
  summary: "draft a Markdown proposal for each finding that has a lever",
  scope: "read",
  input: z.object({ finding: z.string().optional().describe("only the finding with this key") }),
  output: z.object({ markdown: z.string() }),
  run: async ({ finding }, context) => ({ markdown: insightsOf(await context.findings(), finding) }),
  describe: ({ markdown }) => markdown,
});

/** Throws NOT_FOUND if no finding has that key. */
export function insightsOf(file: FindingsFile, only: string | undefined): string {
  const findings = file.findings.filter(({ key }) => key === (only ?? key));
  if (only === undefined || findings.length > 0) return draftInsights(file, findings);
  const keys = file.findings.map(({ key }) => JSON.stringify(key)).join(", ") || "none";
  throw new AfterloopError("NOT_FOUND", `no finding has the key "${only}"; the keys are: ${keys}`);
}

/** Whether a check should fail: an active finding is this severe, or the findings cannot be relied on. */
export function reaches(file: FindingsFile, threshold: Severity): boolean {
  return (
    isInDoubt(file) ||
    file.findings.some(({ status, severity }) => status === "active" && rankOf(severity) >= rankOf(threshold))
  );
}

function isInDoubt({ gaps }: FindingsFile): boolean {
  return gaps.some(({ id }) => id === VIEW_IN_DOUBT);
}

function describeFindings(file: FindingsFile): string {
  const { status, window, findings, gaps } = file;
  const none = isInDoubt(file)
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
