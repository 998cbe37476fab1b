import { type Finding, type FindingsFile, SEVERITIES, type Severity } from "@afterloop/descriptors";

/** The public view: the file, less what depends on the clock or on other consumers. */
export type FindingsView = Pick<FindingsFile, "schema_version" | "window" | "status" | "findings" | "gaps">;

export function rankOf(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}

/** Puts the findings in order, and gives the status that follows from them. */
export function summarise(findings: Finding[], hasData: boolean): Pick<FindingsView, "status" | "findings"> {
  const ordered = findings.toSorted(
    (a, b) =>
      rankOf(b.severity) - rankOf(a.severity) ||
      Number(b.status === "active") - Number(a.status === "active") ||
      (b.last_seen ?? 0) - (a.last_seen ?? 0),
  );
  const worst = ordered[0]?.severity ?? "info";
  const quiet = hasData ? "ok" : "no_data";
  return { status: worst === "info" ? quiet : worst, findings: ordered };
}
