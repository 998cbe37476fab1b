import { AfterloopError } from "@afterloop/events";
import type { Projection } from "@afterloop/projection";
import type { Backend } from "./backend.js";
import { checkHealth, type Health } from "./health.js";

const FRESH_MS = 1000;
/** On top of the time for which a dead consumer keeps its partitions. */
const STALL_MS = 10_000;

export interface Readiness extends Health {
  ready: boolean;
  problems: string[];
}

/** Ready means that the servers answer, the views are whole, and every partition is caught up or moving. Lag alone is no fault. */
export function readinessProbe(backend: Backend, projections: () => Projection[]): () => Promise<Readiness> {
  const patienceMs = STALL_MS + (backend.settings.streaming?.kafka.sessionTimeoutMs ?? 0);
  const waiting = new Map<string, { offset: number; since: number }>();

  function isStalled(lane: string, offset: number, lag: number): boolean {
    if (lag === 0) waiting.delete(lane);
    else if (waiting.get(lane)?.offset !== offset) waiting.set(lane, { offset, since: Date.now() });
    return Date.now() - (waiting.get(lane)?.since ?? Date.now()) > patienceMs;
  }

  async function probe(): Promise<Readiness> {
    let health: Health;
    try {
      health = await checkHealth(backend, projections());
    } catch (error) {
      // Anyone may ask, so a message that could name a server is left out.
      const isSafe = error instanceof AfterloopError && error.code === "PARTITIONS_CHANGED";
      const problems = [isSafe ? error.message : "status cannot be used"];
      return { ok: false, services: [], warnings: [], projections: [], ready: false, problems };
    }
    const problems = [
      ...health.services.filter(({ ok }) => !ok).map(({ name }) => `${name} cannot be used`),
      ...health.projections.flatMap(({ name, views, partitions }) => [
        ...(views === "missing" ? [`${name} has views that are missing or being rebuilt`] : []),
        ...(views === "frozen" ? [`${name} is being built for this version`] : []),
        ...partitions.flatMap(({ offset, lag }, index) =>
          isStalled(`${name}:${index}`, offset, lag) ? `${name} is stalled on partition ${index}` : [],
        ),
      ]),
    ];
    return { ...health, ready: problems.length === 0, problems };
  }

  let latest: Promise<Readiness> | undefined;
  return () =>
    (latest ??= probe().finally(() => {
      setTimeout(() => {
        latest = undefined;
      }, FRESH_MS).unref();
    }));
}
