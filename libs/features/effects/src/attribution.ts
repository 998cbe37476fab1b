// A signal that names no item belongs to the item that its run last read lessons for. If it came
// before every such read, it belongs to the first. Reads and signals may arrive in any order.

import { compareText } from "@afterloop/events";
import { MAX_PER_UNIT, type Signal, signal, type Unit } from "./trials.js";

export function itemAt({ reads = [] }: Unit, time: number): string | undefined {
  const first = reads.length < MAX_PER_UNIT ? reads[0] : undefined;
  return (reads.findLast((read) => read[0] <= time) ?? first)?.[1];
}

export function noteUnnamed(run: Unit, signals: Signal[]): void {
  run.unnamed = [...(run.unnamed ?? []), ...signals].sort((a, b) => a[1] - b[1]).slice(-MAX_PER_UNIT);
}

/** Gives the items that the read takes a signal from, or brings one to. */
export function noteRead(run: Unit, item: string, time: number): string[] {
  const before = { reads: run.reads };
  const reads = run.reads?.slice() ?? [];
  reads.push([time, item]);
  run.reads = reads.sort((a, b) => a[0] - b[0] || compareText(a[1], b[1])).slice(-MAX_PER_UNIT);
  const changed = (run.unnamed ?? []).flatMap(([, at]) => {
    const [from, to] = [itemAt(before, at), itemAt(run, at)];
    // A signal whose read has been forgotten stays where it is.
    return to === undefined || to === from ? [] : [to, from ?? to];
  });
  return [...new Set(changed)];
}

/** Replaces what the item has had from the run with what is now its own. */
export function inherit(item: Unit, itemId: string, run: Unit, runId: string): void {
  item.signals = item.signals?.filter((one) => one[2] !== runId);
  signal(item, run.unnamed?.filter(([, time]) => itemAt(run, time) === itemId) ?? [], runId);
}
