import type { Projection } from "./contract.js";
import type { Generations } from "./generations.js";
import { type Cache, Fenced } from "./lane.js";
import type { Extent } from "./log.js";
import type { LogWatcher } from "./log-watcher.js";
import { FEW_PROJECTS, isTakingOver, Pass, type Plan, SMALL_BATCH_BYTES } from "./pass.js";
import { BACKLOG, plansFor, startOf } from "./plans.js";
import type { Ports } from "./ports.js";
import type { WorkerPool } from "./worker-pool.js";

/** What an engine's partitions have in common. */
export interface Setup {
  projections: readonly Projection[];
  ports: Ports;
  pool: WorkerPool;
  generations: Generations;
  watcher: LogWatcher;
  cache: Cache;
  startedAt: number;
}

/** Plans one partition's work, and has it done on the thread that suits its size. */
export class Partition {
  readonly setup: Setup;
  readonly number: number;
  readonly #stays: boolean;
  #latest: Pass | undefined;
  #wasFenced = false;

  constructor(setup: Setup, number: number, stays: boolean) {
    this.setup = setup;
    this.number = number;
    this.#stays = stays;
  }

  /** `reached` is an offset that the log is known to have got to, perhaps since it was last looked at. */
  async plan(request: {
    maxAgeMs: number;
    reached?: number;
    renews?: boolean;
  }): Promise<{ plans: Plan[]; end: number }> {
    const { maxAgeMs, reached = 0, renews } = request;
    const { watcher, generations, startedAt } = this.setup;
    for (;;) {
      const seen = await watcher.look(this.#wasFenced ? 0 : maxAgeMs);
      const extents = seen.extents.map(({ start, end }, number) => ({
        start,
        end: number === this.number ? Math.max(end, reached) : end,
      }));
      const logState = { ...seen, extents };
      const extent: Extent | undefined = logState.extents[this.number];
      this.#wasFenced = false;
      if (!extent && maxAgeMs > 0) return this.plan({ maxAgeMs: 0, renews });
      if (!extent) return { plans: [], end: 0 };
      try {
        const lineup = await generations.lineUp(
          logState,
          this.number,
          { startedAt, stays: this.#stays },
          renews,
        );
        // A process that will not stay gets to the end sooner by its own generation alone.
        const lanes = lineup.lanes.filter(
          ({ stored, isStandIn }) =>
            !isStandIn || this.#stays || extent.end - stored.checkpoint.offset <= BACKLOG,
        );
        return { plans: plansFor(logState, this.number, { ...lineup, lanes }), end: extent.end };
      } catch (error) {
        if (!(error instanceof Fenced)) throw error;
        this.#wasFenced = true;
      }
    }
  }

  /** A pass on this thread, with what the one before has cached. */
  passFor(plan: Plan): Pass {
    const { projections, ports, cache } = this.setup;
    this.#latest = new Pass(plan, projections, ports, cache, this.#latest);
    return this.#latest;
  }

  /** Takes the plan some way towards `until`. */
  async work(plan: Plan, until: number, weight: number, stop: AbortSignal): Promise<void> {
    const { projections, ports, pool } = this.setup;
    const start = startOf(plan);
    // A lane that takes over renders all that it holds, however little is left to fold.
    const size = plan.lanes.some(isTakingOver) ? until : until - start;
    const afresh = (): Pass => new Pass(plan, projections, ports);
    const here = { until, maxProjects: pool.joinsIn ? undefined : FEW_PROJECTS };
    const isDone = await (size <= BACKLOG
      ? (this.#stays ? afresh() : this.passFor(plan)).run({ ...here, batchBytes: SMALL_BATCH_BYTES }, stop)
      : pool.run(weight, async (batchBytes, helper) => {
          const step = { ...(helper ? { until } : here), batchBytes, once: true };
          return stop.aborted || (helper ? helper({ plan, ...step }, ports, stop) : afresh().run(step, stop));
        }));
    if (!isDone) this.#wasFenced = true;
  }
}
