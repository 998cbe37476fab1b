import { draftInsights, type FindingsFile, parseFindings } from "@afterloop/diagnostics";
import { AfterloopError, messageOf, scrub } from "@afterloop/events";
import { readDocument } from "@afterloop/importers";
import { type Globals, withReports } from "../context.js";
import { warnOfLevers } from "../levers.js";
import { report } from "../output.js";

export async function run(options: Globals & { finding?: string; source?: string }): Promise<number> {
  const file = options.source
    ? await fromSource(options.source)
    : await withReports(options, (reports) => {
        warnOfLevers(reports.settings);
        return reports.findings();
      });
  const findings = file.findings.filter(({ key }) => key === (options.finding ?? key));
  if (options.finding !== undefined && findings.length === 0) {
    const keys = file.findings.map(({ key }) => JSON.stringify(key)).join(", ") || "none";
    throw new AfterloopError(
      "NOT_FOUND",
      `no finding has the key "${options.finding}"; the keys are: ${keys}`,
    );
  }
  const markdown = draftInsights(file, findings);
  report(options, { markdown }, markdown);
  return 0;
}

async function fromSource(source: string): Promise<FindingsFile> {
  try {
    return parseFindings(await readDocument(source));
  } catch (error) {
    throw new AfterloopError("UNSUPPORTED_DATA", `cannot use ${scrub(source)}: ${messageOf(error)}`);
  }
}
