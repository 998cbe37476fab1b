// Long work shares its thread with requests that have a deadline. All of it together runs in short slices, so
// a request waits for one slice, however many queries, uploads and folds are under way.

const SLICE_MS = 4;
/** A turn of the event loop that was quicker than this had nothing to do. */
const IDLE_TURN_MS = 0.05;

const waiting: (() => void)[] = [];
let isTicking = false;
let sliceEnd = 0;
let lastTick = 0;
/** Set between two slices: when the next begins, even if the event loop is still busy. */
let pauseEnd: number | undefined;

/** Whether the slice is used up. Long work asks between its steps, and if so awaits `giveWay`. */
export function shouldGiveWay(): boolean {
  if (isTicking) return performance.now() >= sliceEnd;
  isTicking = true;
  lastTick = performance.now();
  sliceEnd = lastTick + SLICE_MS;
  setImmediate(tick);
  return false;
}

/** Resolves in a later turn of the event loop, after the long work that was waiting already. */
export function giveWay(): Promise<void> {
  shouldGiveWay();
  return new Promise((resume) => waiting.push(resume));
}

/** As `Array.from`, but gives way between the items. */
export async function mapPaced<Item, Result>(
  items: Iterable<Item>,
  work: (item: Item, index: number) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    if (results.length > 0 && shouldGiveWay()) await giveWay();
    results.push(work(item, results.length));
  }
  return results;
}

/**
 * Runs once in each turn of the event loop. Node accepts one connection in a turn, and a request takes several
 * turns, so the pause between slices lasts until a turn is idle, or for as long as the slice took.
 */
function tick(): void {
  isTicking = waiting.length > 0;
  if (!isTicking) return;
  const now = performance.now();
  if (now >= sliceEnd) {
    pauseEnd ??= now + SLICE_MS + (now - sliceEnd);
    if (now - lastTick < IDLE_TURN_MS || now >= pauseEnd) [sliceEnd, pauseEnd] = [now + SLICE_MS, undefined];
  }
  if (now < sliceEnd) waiting.shift()?.();
  lastTick = now;
  setImmediate(tick);
}
