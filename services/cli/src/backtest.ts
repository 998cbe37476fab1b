import type { Reports } from "@afterloop/client/internal";
import { counted } from "@afterloop/events";
import { PIPELINE_VIEW, SESSION_VIEW, selectLessons } from "@afterloop/lessons";

/** A lesson, finding or candidate, in one line. */
export interface Advice {
  kind: "lesson" | "finding" | "candidate";
  id: string;
  summary: string;
}

export interface Change extends Pick<Advice, "kind" | "id"> {
  project: string;
  before: string | null;
  after: string | null;
}

export async function adviceOf(reports: Reports): Promise<Advice[]> {
  const settings = reports.settings.lessons;
  const windows = settings.enabled
    ? await Promise.all([PIPELINE_VIEW, SESSION_VIEW].map((view) => reports.lessons(view)))
    : [];
  const lessons = windows.flatMap(({ signals }) => selectLessons(signals, settings, reports).lessons);
  const [{ findings }, { candidates }] = [await reports.findings(), await reports.rules()];
  return [
    ...lessons.map(({ id, count, text }): Advice => ({ kind: "lesson", id, summary: `×${count}: ${text}` })),
    ...findings.map(
      ({ key, status, severity, fact }): Advice => ({
        kind: "finding",
        id: key,
        summary: `${status}, ${severity}: ${fact}`,
      }),
    ),
    ...candidates.map(
      ({ id, status, before, after, evidence }): Advice => ({
        kind: "candidate",
        id,
        summary: `${status}, from ${counted(evidence.count, "failure")}: ${before} → ${after}`,
      }),
    ),
  ];
}

export async function changesBetween(before: Reports, after: Reports): Promise<Change[]> {
  const changes = new Map<string, Change>();
  for (const [side, reports] of [
    ["before", before],
    ["after", after],
  ] as const) {
    for (const { kind, id, summary } of await adviceOf(reports)) {
      const change = changes.get(`${kind} ${id}`) ?? {
        project: reports.project,
        kind,
        id,
        before: null,
        after: null,
      };
      changes.set(`${kind} ${id}`, { ...change, [side]: summary });
    }
  }
  return [...changes.values()].filter((change) => change.before !== change.after);
}
