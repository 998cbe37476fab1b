import { compareText, type Event, type Topic } from "@afterloop/events";
import type { Projection } from "./contract.js";
import type { Ports } from "./lane.js";
import { type Log, type LogRecord, publish } from "./log.js";
import { closingRecord, type DeadLetter } from "./screen.js";

export function placeOf({ topic, partition, offset }: DeadLetter): string {
  return `${topic}:${partition}:${offset}`;
}

/** Each record once, however many projections refused it; at most `limit` from any one partition. */
export async function listDeadLetters(
  projections: Projection[],
  { log, store }: Ports,
  limit: number,
): Promise<DeadLetter[]> {
  const letters = new Map<string, DeadLetter>();
  for (const { name, topic } of projections) {
    for (const partition of (await log.extents(topic)).keys()) {
      for (const json of (await store.deadLetters({ projection: name, partition }, limit)).letters) {
        const letter: DeadLetter = JSON.parse(json);
        letters.set(placeOf(letter), letter);
      }
    }
  }
  return [...letters.values()].sort(
    (a, b) => compareText(a.topic, b.topic) || a.partition - b.partition || a.offset - b.offset,
  );
}

/**
 * Reads each record again and, if it now decodes, publishes it where it belongs and closes its letter.
 * Safe to repeat or interrupt, since the event keeps its id. Resolves to the letters it recovered.
 */
export async function retryDeadLetters(log: Log, letters: DeadLetter[]): Promise<DeadLetter[]> {
  const recovered: DeadLetter[] = [];
  // Publishing cannot cure a fault in a fold; a fixed version folds the record when it rebuilds.
  const retryable = letters.filter(({ reason }) => reason !== "fold_failed");
  for (const topic of new Set(retryable.map((letter) => letter.topic))) {
    const found = await fetchRecords(
      log,
      topic,
      retryable.filter((letter) => letter.topic === topic),
    );
    const decoded = await log.codec.decode(found.map(({ record }) => record));
    const readable = found.filter((_, index) => !("problem" in (decoded[index] ?? {})));
    await publish(
      log,
      decoded.filter((result): result is Event => !("problem" in (result ?? {}))),
    );
    for (const { letter } of readable) recovered.push(letter);
  }
  await closeDeadLetters(log, recovered);
  return recovered;
}

/** The records themselves stay in the log. */
export async function closeDeadLetters(log: Log, letters: DeadLetter[]): Promise<void> {
  if (letters.length > 0) await log.append(letters.map(closingRecord));
}

async function fetchRecords(
  log: Log,
  topic: Topic,
  letters: DeadLetter[],
): Promise<{ letter: DeadLetter; record: LogRecord }[]> {
  const extents = await log.extents(topic);
  const wanted = extents.map(({ start, end }, partition) =>
    letters
      .filter((letter) => letter.partition === partition && letter.offset >= start && letter.offset < end)
      .sort((a, b) => a.offset - b.offset),
  );
  const found: { letter: DeadLetter; record: LogRecord }[] = [];
  const stop = new AbortController();
  const next = async (partition: number): Promise<number> => {
    if (wanted.every((queue) => queue.length === 0)) stop.abort();
    return wanted[partition]?.[0]?.offset ?? extents[partition]?.end ?? 0;
  };
  await log.follow(
    topic,
    {
      position: next,
      receive({ partition, from, to, records }) {
        const byOffset = new Map(records.map((record) => [record.offset, record]));
        const queue = wanted[partition] ?? [];
        while (queue[0] && from <= queue[0].offset && queue[0].offset < to) {
          const letter = queue.shift() as DeadLetter;
          const record = byOffset.get(letter.offset);
          if (record) found.push({ letter, record });
        }
        return next(partition);
      },
    },
    { signal: stop.signal },
  );
  return found;
}
