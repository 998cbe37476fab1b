import type { Context } from "@afterloop/descriptors";
import { counted } from "@afterloop/events";
import { currentLessons } from "@afterloop/lessons";
import { rulesOf } from "@afterloop/redirects";
import type { OwnSections } from "../settings/settings.js";

type Reader = Context<OwnSections>;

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

export async function adviceOf(reader: Reader): Promise<Advice[]> {
  const lessons = await currentLessons(reader);
  const [{ findings }, { candidates }] = [await reader.findings(), await rulesOf(reader)];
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

export async function changesBetween(before: Reader, after: Reader): Promise<Change[]> {
  const changes = new Map<string, Change>();
  for (const [side, reader] of [
    ["before", before],
    ["after", after],
  ] as const) {
    for (const { kind, id, summary } of await adviceOf(reader)) {
      const change = changes.get(`${kind} ${id}`) ?? {
        project: reader.project,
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
