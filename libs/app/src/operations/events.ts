import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import {
  byEventTime,
  catalogue,
  type Event,
  type EventType,
  TOPICS,
  type Topic,
  table,
} from "@afterloop/events";
import { decodeRecords, type Log, type LogRecord, readErasures } from "@afterloop/projection";
import { z } from "zod";
import { type AppContext, defineAppOperation } from "../context.js";
import { eventFilters, matcherFor, typesFor } from "./event-filters.js";

/** One query reads no more than this of each topic, from the end of the project's partition. */
const MAX_RECORDS = 200_000;
const MAX_BYTES = 32 * 1024 * 1024;
/** A log is read forwards, so the query steps back by this many records at a time. */
const STEP = 2000;
const DETAIL_LENGTH = 120;
const MAX_LIMIT = 10_000;

export const loggedEvent = z.looseObject({
  type: z.string(),
  project: z.string(),
  id: z.string(),
  time: z.number(),
}) as z.ZodType as z.ZodType<Event>;

const query = eventFilters.extend({
  limit: z.int().min(1).max(MAX_LIMIT).default(100).describe("the most to give"),
  cursor: z
    .string()
    .regex(/^\d{1,15}(-\d{1,15}){2}$/, "expected the cursor of an earlier answer")
    .optional()
    .describe("search the part of the log before where an earlier query stopped"),
});
type Search = { project: string; limit: number; matches(event: Event): boolean };
type Answer = { events: Event[]; stopped_short?: "limit" | "scan"; cursor?: string };

export const queryEvents = defineAppOperation({
  name: "events",
  summary: "show a project's events, the newest first",
  scope: "read",
  input: query,
  output: z.object({
    events: z.array(loggedEvent),
    stopped_short: z
      .enum(["limit", "scan"])
      .optional()
      .describe("limit: more events match; scan: earlier parts of the log were not searched"),
    cursor: z.string().optional(),
  }),
  run: find,
  describe({ events, stopped_short, cursor }) {
    const ending = {
      limit: "More events match. Raise --limit, or narrow the query.",
      scan: `Only the latest part of the log was searched. For the part before it, add --cursor ${cursor}`,
    };
    const rows =
      events.length > 0 ? table([["TIME", "TYPE", "FIELDS"], ...events.map(rowOf)]) : "No event matches.";
    return stopped_short ? `${rows}\n\n${ending[stopped_short]}` : rows;
  },
});

async function find(input: z.output<typeof query>, context: AppContext): Promise<Answer> {
  const { log } = await context.app.backend.ports();
  const matches = await matcherFor(
    input,
    context,
    async (other) => (await find({ ...other, limit: MAX_LIMIT }, context)).events,
  );
  const types = typesFor(input);
  const before = input.cursor?.split("-").map(Number);
  const found = await Promise.all(
    TOPICS.map((topic, index) => {
      const own = types.filter((type) => catalogue[type].topic === topic);
      return search(
        log,
        topic,
        own,
        { project: context.project, limit: input.limit, matches },
        before?.[index],
      );
    }),
  );
  const events = newest(
    found.flatMap((one) => one.events),
    input.limit + 1,
  );
  // A cursor would pass over the matches that the limit has cut.
  if (events.length > input.limit) return { events: events.slice(0, -1), stopped_short: "limit" };
  if (found.every(({ stoppedAt }) => stoppedAt === 0)) return { events };
  return { events, stopped_short: "scan", cursor: found.map((one) => one.stoppedAt).join("-") };
}

function newest(events: Event[], count: number): Event[] {
  return events.sort((a, b) => byEventTime(b, a)).slice(0, count);
}

/** `stoppedAt` is the first offset that was searched, or 0 if that is where the partition starts. */
async function search(
  log: Log,
  topic: Topic,
  types: EventType[],
  query: Search,
  before = Number.POSITIVE_INFINITY,
): Promise<{ events: Event[]; stoppedAt: number }> {
  if (types.length === 0) return { events: [], stoppedAt: 0 };
  const [extents, erasures] = await Promise.all([log.extents(topic), readErasures(log)]);
  const partition = log.partitionOf(query.project, extents.length);
  const source = { topic, partition, partitions: extents.length, erasures, types };
  const { start = 0, end = 0 } = extents[partition] ?? {};
  const name = Buffer.from(query.project);
  const matches = (event: Event): boolean => types.includes(event.type) && query.matches(event);

  let events: Event[] = [];
  let to = Math.min(end, before);
  for (let bytes = 0, last = to - MAX_RECORDS; to > start && to > last && bytes < MAX_BYTES; ) {
    const from = Math.max(start, to - STEP);
    const records = await recordsBetween(log, source, from, to);
    bytes += records.reduce((sum, { value }) => sum + (value?.length ?? 0), 0);
    const decoded = await decodeRecords(
      log,
      source,
      records.filter(({ value }) => value?.includes(name)),
    );
    const earlier = decoded.events
      .map(({ event }) => event)
      .filter(({ project }) => project === query.project);
    // Of an event that was published twice, the first is the one that counts.
    const byId = new Map(
      [...events, ...earlier.reverse()].map((event) => [`${event.type} ${event.id}`, event]),
    );
    events = newest([...byId.values()].filter(matches), query.limit + 1);
    to = from;
    await yieldToEventLoop();
  }
  return { events, stoppedAt: to > start ? to : 0 };
}

async function recordsBetween(
  log: Log,
  { topic, partition }: { topic: Topic; partition: number },
  from: number,
  to: number,
): Promise<LogRecord[]> {
  const records: LogRecord[] = [];
  for (let next = from; next < to; ) {
    const batch = await log.read(topic, partition, next, 256 * 1024);
    records.push(...batch.records.filter(({ offset }) => offset < to));
    next = batch.to > next ? batch.to : to;
  }
  return records;
}

function rowOf({ type, time, project: _project, id: _id, ...fields }: Event): string[] {
  const detail = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${/^[\w.:/-]+$/.test(String(value)) ? value : JSON.stringify(value)}`)
    .join(" ");
  const cut = detail.length > DETAIL_LENGTH ? `${detail.slice(0, DETAIL_LENGTH - 1)}…` : detail;
  return [new Date(time).toISOString().replace(/\.\d+/, ""), type, cut];
}
