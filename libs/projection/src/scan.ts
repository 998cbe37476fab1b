import type { Topic } from "@afterloop/events";
import type { Log } from "./log.js";
import { type Screened, screen } from "./screen.js";

/** Hands over all that the topic holds now, each partition in order, as a projection would see it. */
export async function scan(
  log: Log,
  topic: Topic,
  visit: (screened: Screened, partition: number) => Promise<void>,
): Promise<void> {
  const extents = await log.extents(topic);
  const positions = extents.map(({ start }) => start);
  const isDone = (): boolean => extents.every(({ end }, partition) => (positions[partition] ?? 0) >= end);
  if (isDone()) return;
  const stop = new AbortController();
  await log.follow(
    topic,
    {
      position: async (partition) => positions[partition] ?? 0,
      async receive({ partition, from, to, records }) {
        const position = positions[partition] ?? 0;
        if (from > position || to <= position) return position;
        const end = extents[partition]?.end ?? 0;
        const wanted = records.filter(({ offset }) => offset >= position && offset < end);
        await visit(await screen(log, { topic, partition, partitions: extents.length }, wanted), partition);
        positions[partition] = to;
        if (isDone()) stop.abort();
        return to;
      },
    },
    { signal: stop.signal },
  );
}
