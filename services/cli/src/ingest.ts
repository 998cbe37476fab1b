import type { Backend } from "@afterloop/client/internal";
import type { Event } from "@afterloop/events";
import { counted } from "@afterloop/events";
import type { Imported } from "@afterloop/importers";
import { publish } from "@afterloop/projection";
import { report, tell } from "./output.js";

export interface Tally {
  accepted: number;
  rejected: number;
}

/** Publishes the good events and names each bad one. `tally` is true even if this rejects. */
export async function ingest(
  backend: Backend,
  chunks: AsyncIterable<Imported[]>,
  tally: Tally,
): Promise<void> {
  const { log } = await backend.ports();
  for await (const chunk of chunks) {
    const events: Event[] = [];
    for (const result of chunk) {
      if ("event" in result) {
        events.push(result.event);
      } else {
        const { file, line, cause } = result.rejected;
        tell(`${file}${line === undefined ? "" : `:${line}`}: ${cause}`);
        tally.rejected++;
      }
    }
    await publish(log, events);
    tally.accepted += events.length;
  }
}

/** Gives the exit code. */
export function reportTally(options: { json?: boolean }, tally: Tally): number {
  report(options, tally, `${counted(tally.accepted, "event")} accepted, ${tally.rejected} rejected`);
  return tally.rejected > 0 ? 1 : 0;
}
