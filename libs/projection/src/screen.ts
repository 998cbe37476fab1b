import {
  catalogue,
  EVENT_TYPES,
  type Event,
  type EventType,
  type Topic,
  type Unreadable,
} from "@afterloop/events";
import type { Log, LogRecord, NewRecord } from "./log.js";

export interface Place {
  topic: Topic;
  partition: number;
  offset: number;
}

/** Points at the record instead of copying it: its bytes were never scrubbed. */
export interface DeadLetter extends Place {
  reason: Unreadable["problem"] | "wrong_topic" | "wrong_partition" | "fold_failed";
  detail: string;
  /** Known when the record could be decoded. */
  project?: string;
}

export interface Screened {
  events: { event: Event; offset: number }[];
  letters: DeadLetter[];
  /** Offsets of earlier dead letters that have since been dealt with. */
  closed: number[];
}

const CLOSING_KEY = /^afterloop\.closed:(\d+)$/;

/** Closing a dead letter is itself a record, in the same partition, so that a replay closes it too. */
export function closingRecord({ topic, partition, offset }: Place): NewRecord {
  return { topic, partition, key: `afterloop.closed:${offset}`, value: null };
}

/** Sorts one partition's records into events and dead letters, by nothing but the records themselves. */
export async function screen(
  log: Log,
  source: { topic: Topic; partition: number; partitions: number; handles?: readonly EventType[] },
  records: readonly LogRecord[],
): Promise<Screened> {
  const { topic, partition, partitions, handles } = source;
  const screened: Screened = { events: [], letters: [], closed: [] };
  // Another projection of the topic reads the rest, and dead-letters what is wrong with them.
  const skipped = EVENT_TYPES.filter(
    (type) => handles && catalogue[type].topic === topic && !handles.includes(type),
  );
  const decoded = await log.codec.decode(records, new Set(skipped));
  const homes = new Map<string, number>();

  decoded.forEach((result, index) => {
    if (!result) return;
    const record = records[index] as LogRecord;
    const { offset } = record;
    if ("problem" in result) {
      const closes = record.value === null ? CLOSING_KEY.exec(record.key ?? "") : null;
      if (closes) screened.closed.push(Number(closes[1]));
      else screened.letters.push({ topic, partition, offset, reason: result.problem, detail: result.detail });
      return;
    }
    const { project, type } = result;
    const home = homes.get(project) ?? log.partitionOf(project, partitions);
    homes.set(project, home);
    if (catalogue[type].topic !== topic) {
      const detail = `${type} belongs on the ${catalogue[type].topic} topic`;
      screened.letters.push({ topic, partition, offset, project, reason: "wrong_topic", detail });
    } else if (home !== partition) {
      const fix = record.key === project ? "" : "key each record by its project, and ";
      const detail = `the project belongs on partition ${home}; ${fix}set partitioner=murmur2_random in librdkafka clients such as confluent-kafka`;
      screened.letters.push({ topic, partition, offset, project, reason: "wrong_partition", detail });
    } else {
      screened.events.push({ event: result, offset });
    }
  });
  return screened;
}
