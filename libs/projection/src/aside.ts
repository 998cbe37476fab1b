// Folds that answer a question about the log, into a store of their own. They change nothing that is served.
import type { Projection } from "./contract.js";
import type { Ports } from "./lane.js";
import type { Log } from "./log.js";
import { type CatchUpOptions, Runner } from "./runner.js";

/** The same fold, blind to events that happened after `time`. */
export function asOf(projection: Projection, time: number): Projection {
  return {
    ...projection,
    apply: (state, event) => (event.time <= time ? projection.apply(state, event) : undefined),
  };
}

/** Folds each partition up to exactly its offset in `ends`. */
export function foldUpTo(
  projection: Projection,
  ends: number[],
  ports: Ports,
  options?: CatchUpOptions,
): Promise<void> {
  return new Runner(projection, { ...ports, log: truncated(ports.log, ends) }).catchUp(options);
}

function truncated(log: Log, ends: number[]): Log {
  return {
    codec: log.codec,
    partitionOf: log.partitionOf,
    setUp: () => log.setUp(),
    append: (records) => log.append(records),
    close: () => log.close(),
    extents: async (topic) =>
      (await log.extents(topic)).map(({ start, end }, partition) => ({
        start,
        end: Math.min(end, ends[partition] ?? end),
      })),
    follow: (topic, reader, options) =>
      log.follow(
        topic,
        {
          position: (partition) => reader.position(partition),
          async receive(batch) {
            const end = ends[batch.partition] ?? batch.to;
            if (batch.to <= end) return reader.receive(batch);
            const next = await reader.receive({
              ...batch,
              to: end,
              records: batch.records.filter(({ offset }) => offset < end),
            });
            return next < end ? next : batch.to;
          },
        },
        options,
      ),
  };
}
