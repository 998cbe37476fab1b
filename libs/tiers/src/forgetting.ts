// What keeps the projection's state flat: it forgets ids after a month, and sessions once they are idle.
import { DAY_MS, digest } from "@afterloop/events";
import { key, type State } from "@afterloop/projection";

export const HORIZON_DAYS = 31;

const ID_SHARDS = 256;
const ID_LENGTH = 13;
/** An entry is "#", the id's digest, and its day in five digits. */
const ENTRY_LENGTH = ID_LENGTH + 6;

const SESSION_SHARDS = 8;
const SWEEP_MS = 600_000;

const NEWEST_DAY = key<number>("newest-day");
const LAST_SWEEP = key<number>("last-sweep");

/** False for an id that was seen, and for an event too far behind the project's newest to tell. */
export function isFirstSighting(state: State, event: { id: string; time: number }): boolean {
  const hash = digest(event.id, ID_LENGTH + 3);
  const shard = key<string>("ids", Number.parseInt(hash.slice(ID_LENGTH), 16) % ID_SHARDS);
  const mark = `#${hash.slice(0, ID_LENGTH)}`;
  let entries = state.get(shard) ?? "";
  const day = Math.floor(event.time / DAY_MS);
  const newest = Math.max(day, state.get(NEWEST_DAY) ?? 0);
  if (day < newest - HORIZON_DAYS || entries.includes(mark)) return false;

  while (entries && Number(entries.slice(mark.length, ENTRY_LENGTH)) < newest - HORIZON_DAYS)
    entries = entries.slice(ENTRY_LENGTH);
  state.set(shard, entries + mark + String(newest).padStart(5, "0"));
  state.set(NEWEST_DAY, newest);
  return true;
}

const activityKey = (shard: number) => key<[session: string, time: number][]>("activity", shard);

/** Notes that the session was active, and every ten minutes of event time gives those that have gone idle. */
export function idleSessions(
  state: State,
  { session, time }: { session: string; time: number },
  idleMs: number,
): string[] {
  const own = activityKey(Number.parseInt(digest(session, 4), 16) % SESSION_SHARDS);
  const entries = state.get(own) ?? [];
  const entry = entries.findLast(([name]) => name === session);
  if (entry) entry[1] = Math.max(entry[1], time);
  else entries.push([session, time]);
  state.set(own, entries);

  if (time < (state.get(LAST_SWEEP) ?? 0) + SWEEP_MS) return [];
  state.set(LAST_SWEEP, time);
  return Array.from({ length: SESSION_SHARDS }, (_, shard) => activityKey(shard)).flatMap((shard) => {
    const all = state.get(shard) ?? [];
    const active = all.filter(([, last]) => time - last <= idleMs);
    if (active.length === all.length) return [];
    if (active.length > 0) state.set(shard, active);
    else state.delete(shard);
    return all.filter(([, last]) => time - last > idleMs).map(([name]) => name);
  });
}
