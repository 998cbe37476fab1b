import { digest, type Event, TOPICS, type Topic } from "@afterloop/events";
import type { Log, LogRecord, NewRecord } from "./log.js";

/** Hides a project's or a session's earlier records. Names are digests, so the record itself gives nothing away. */
export interface Erasure {
  project: string;
  session?: string;
  /** For each topic that it touches: the project's partition, and where every partition ended. */
  topics: Partial<Record<Topic, { home: number; ends: number[] }>>;
  /** When it was made. Only a copy states it; otherwise it is the time of its record. */
  time?: number;
}

/** An erasure that is dated further ahead was made by a wrong clock, and must not swallow what happens until then. */
const CLOCK_TOLERANCE_MS = 300_000;

/** Only these have events that name a session. */
const SESSION_TOPICS: readonly Topic[] = ["tools", "turns"];

const hidden = (name: string): string => digest(name, 32);

export async function publishErasure(log: Log, project: string, session?: string): Promise<Erasure> {
  const erasure: Erasure = { project: hidden(project), session: session && hidden(session), topics: {} };
  for (const topic of session === undefined ? TOPICS : SESSION_TOPICS) {
    const ends = (await log.extents(topic)).map(({ end }) => end);
    erasure.topics[topic] = { home: log.partitionOf(project, ends.length), ends };
  }
  await log.append([recordOf(erasure)]);
  return erasure;
}

function recordOf(erasure: Erasure): NewRecord {
  return { topic: "erasures", key: erasure.project, value: Buffer.from(JSON.stringify(erasure)) };
}

/** For a copy of the log. They hide none of its records, and go on keeping erased events out. Safe to repeat. */
export async function copyErasures(erasures: Omit<Erasure, "topics">[], target: Log): Promise<void> {
  const nameOf = ({ project, session, time }: Omit<Erasure, "topics">): string =>
    `${project} ${session} ${time}`;
  const there = new Set((await readErasures(target)).map(nameOf));
  const missing = erasures.filter((erasure) => !there.has(nameOf(erasure)));
  if (missing[0]) await target.append(missing.map((erasure) => recordOf({ ...erasure, topics: {} })));
}

/** All there are, oldest first. A record that is no erasure is passed over. */
export async function readErasures(log: Log): Promise<Erasure[]> {
  const [{ start, end } = { start: 0, end: 0 }] = await log.extents("erasures");
  const erasures: Erasure[] = [];
  for (let from = start; from < end; ) {
    const { to, records } = await log.read("erasures", 0, from);
    erasures.push(...records.flatMap(parse));
    from = to > from ? to : end;
  }
  return erasures;
}

function parse({ value, timestamp }: LogRecord): Erasure[] {
  try {
    const erasure: Erasure = { time: timestamp, ...JSON.parse(String(value)) };
    return Object.values(erasure.topics).every(({ ends }) => Array.isArray(ends)) ? [erasure] : [];
  } catch {
    return [];
  }
}

/** Tells whether an event belongs to a session, and is dated before an erasure that covers that session. */
export function erasedBefore(erasures: readonly Erasure[], now: number): (event: Event) => boolean {
  const latest = new Map<string, number>();
  for (const { project, session = "", time = 0 } of erasures) {
    const name = project + session;
    if (time <= now + CLOCK_TOLERANCE_MS) latest.set(name, Math.max(time, latest.get(name) ?? 0));
  }
  return (event) => {
    if (latest.size === 0 || !("session" in event) || event.session === undefined) return false;
    const project = hidden(event.project);
    return [project, project + hidden(event.session)].some((name) => event.time < (latest.get(name) ?? 0));
  };
}

/** How many of them bear on this partition's views. A lane that was built with fewer is built again. */
export function countErasures(erasures: readonly Erasure[], topic: Topic, partition: number): number {
  return erasures.filter(({ topics }) => topics[topic]?.home === partition).length;
}

/** Of a record that cannot be read, only the key is known, which should be its project. */
export type ErasureTest = (offset: number, about: Pick<Event, "project"> & { session?: string }) => boolean;

/** Undefined if nothing there is erased. */
export function erasureTest(
  erasures: readonly Erasure[],
  { topic, partition }: { topic: Topic; partition: number },
): ErasureTest | undefined {
  const endOf = ({ topics }: Erasure): number => topics[topic]?.ends[partition] ?? 0;
  const relevant = erasures.filter((erasure) => endOf(erasure) > 0);
  if (relevant.length === 0) return undefined;
  const byProject = new Map<string, Erasure[]>();
  return (offset, { project, session }) => {
    let own = byProject.get(project);
    if (!own) {
      const name = hidden(project);
      own = relevant.filter((erasure) => erasure.project === name);
      byProject.set(project, own);
    }
    const name = own.length > 0 && session !== undefined ? hidden(session) : undefined;
    return own.some((erasure) => offset < endOf(erasure) && (!erasure.session || erasure.session === name));
  };
}
