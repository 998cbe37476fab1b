import { type Finding, type FindingsFile, rankOf } from "@afterloop/descriptors";

/** The public view: the file, less what depends on the clock or on other consumers. */
export type FindingsView = Pick<FindingsFile, "schema_version" | "window" | "status" | "findings" | "gaps">;

const LATEST_RUNS = 10;

/** How many of the latest runs or items it has hit. */
function impactOf({ recent = [] }: Finding): number {
  return recent.slice(-LATEST_RUNS).filter((mark) => mark === "anomaly").length;
}

/** Puts the findings in order, and gives the status that follows from them. */
export function summarise(findings: Finding[], hasData: boolean): Pick<FindingsView, "status" | "findings"> {
  const ordered = findings.toSorted(
    (a, b) =>
      Number(!b.muted) - Number(!a.muted) ||
      rankOf(b.severity) - rankOf(a.severity) ||
      Number(b.status === "active") - Number(a.status === "active") ||
      impactOf(b) - impactOf(a) ||
      (b.counts?.occurrences ?? 0) - (a.counts?.occurrences ?? 0) ||
      (b.last_seen ?? 0) - (a.last_seen ?? 0),
  );
  const worst = ordered.find(({ muted }) => !muted)?.severity ?? "info";
  const quiet = hasData ? "ok" : "no_data";
  return { status: worst === "info" ? quiet : worst, findings: ordered };
}
