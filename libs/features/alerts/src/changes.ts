import { rankOf, type Severity } from "@afterloop/descriptors";
import { DAY_MS, digest } from "@afterloop/events";
import { type Alert, type AlertsView, MAX_SUBJECTS } from "./projection.js";

/** What last happened before this is history, such as an import brings, and no news. */
const NEWS_MS = DAY_MS;

/** A finding or a proposal, as it stands now. */
export interface Subject extends Pick<Alert, "key" | "title" | "detail" | "severity"> {
  state: "active" | "resolved" | "muted" | "proposed";
  lastSeen: number | null;
}

type Due = Omit<Alert, "time" | "receivers">;
type Latest = AlertsView["latest"][number];

/**
 * What has changed since each subject's last alert. An id follows from that alert's alone, so that whoever sees
 * the change gives it the same one, and the log keeps one.
 */
export function alertsDue(subjects: Subject[], latest: Latest[], project: string, now: number): Due[] {
  const known = new Map(latest.map((one) => [one.key, one]));
  const gone = latest
    .filter(({ key }) => !subjects.some((one) => one.key === key))
    .map((one): Subject => ({ ...one, state: "resolved", detail: "It is no longer found.", lastSeen: null }));
  return [...subjects, ...gone].flatMap((subject) => {
    const { key, title, detail } = subject;
    const last = known.get(key);
    const change = (last || latest.length < MAX_SUBJECTS) && changeOf(subject, last, now);
    if (!change) return [];
    const id = `alert-${digest(JSON.stringify([project, key, last?.id]), 24)}`;
    // Whoever heard of it hears of its end.
    const severity: Severity = change === "resolved" && last ? last.severity : subject.severity;
    return [{ id, key, change, severity, title, detail }];
  });
}

function changeOf(
  { state, severity, lastSeen }: Subject,
  last: Latest | undefined,
  now: number,
): Alert["change"] | undefined {
  const isOpen = last?.change === "opened" || last?.change === "worsened";
  if (state === "resolved") return isOpen ? "resolved" : undefined;
  if (state === "muted" || now - (lastSeen ?? now) > NEWS_MS) return undefined;
  if (state === "proposed") return last ? undefined : "proposed";
  if (!isOpen) return "opened";
  return rankOf(severity) > rankOf(last.severity) ? "worsened" : undefined;
}
