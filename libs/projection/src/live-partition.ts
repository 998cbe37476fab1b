import { isEntryView } from "./contract.js";
import type { Batch } from "./log.js";
import type { Partition } from "./partition.js";
import { FEW_PROJECTS, isTakingOver, type Pass, type Plan, SMALL_BATCH_BYTES, unlessFenced } from "./pass.js";
import { BACKLOG, startOf } from "./plans.js";
import { identityOf } from "./store.js";

/** How often to look at the log and the store while all goes well, and how old a look another partition may lend. */
const PLAN_MS = 5000;
const LOOK_MS = 1000;
/** The log asks for a position every few seconds, for as long as the partition is this process's. */
const OWNED_MS = 10_000;
const AUDIT_MS = 2 * PLAN_MS;
const AUDITS_PER_LOG_CHECK = 6;

/**
 * One partition under `serve`. The lanes at the head of the log fold each batch as it arrives. Those with a
 * backlog are worked on in the background, and join the head once they have caught up.
 */
export class LivePartition {
  readonly #partition: Partition;
  readonly #signal: AbortSignal;
  readonly #fail: (error: unknown) => void;
  #head: Pass | undefined;
  #end = 0;
  #background: { plan: Plan; done: Promise<void> } | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #received = { to: 0, at: 0 };
  #askedAt = 0;
  #plannedAt = Number.NEGATIVE_INFINITY;
  #auditedAt = Number.NEGATIVE_INFINITY;
  #audits = 0;

  constructor(partition: Partition, signal: AbortSignal, fail: (error: unknown) => void) {
    this.#partition = partition;
    this.#signal = signal;
    this.#fail = fail;
  }

  position(): Promise<number> {
    this.#askedAt = performance.now();
    return this.#inTurn(async () => {
      if (this.#head) this.#replanSoon();
      else if (performance.now() - this.#plannedAt >= LOOK_MS) await this.#replan();
      return this.#head?.offset ?? this.#end;
    });
  }

  receive(batch: Batch): Promise<number> {
    this.#askedAt = performance.now();
    return this.#inTurn(async () => {
      this.#end = Math.max(this.#end, batch.to);
      this.#received = { to: batch.to, at: performance.now() };
      const head = this.#head;
      const isFolded = head
        ? batch.from - head.offset <= BACKLOG && (await head.receive(batch, this.#signal))
        : this.#background !== undefined;
      if (!isFolded) await this.#replan(0);
      else this.#replanSoon(2 * PLAN_MS);
      return Math.max(batch.to, this.#head?.offset ?? this.#end);
    });
  }

  async finished(): Promise<void> {
    await this.#background?.done;
    await this.#turn;
    await this.#head?.flush().catch(() => {});
  }

  /** Batches are not kept waiting while the log is looked at. */
  #replanSoon(everyMs = PLAN_MS): void {
    if (performance.now() - this.#plannedAt < everyMs) return;
    this.#plannedAt = performance.now();
    const looking = this.#partition.setup.watcher.look(LOOK_MS);
    looking.then(() => this.#inTurn(() => this.#replan(2 * LOOK_MS))).catch(this.#fail);
  }

  async #replan(maxAgeMs = LOOK_MS): Promise<void> {
    if (this.#signal.aborted) return;
    if (this.#head) await unlessFenced(this.#head.flush());
    this.#head = undefined;
    const reached = performance.now() - this.#received.at < maxAgeMs ? this.#received.to : 0;
    const { plans: all, end } = await this.#partition.plan({ maxAgeMs, reached });
    this.#plannedAt = performance.now();
    this.#end = end;
    const taken = this.#background?.plan.lanes.map(({ stored }) => identityOf(stored)) ?? [];
    const plans = all.map((plan) => ({
      ...plan,
      lanes: plan.lanes.filter(({ stored }) => !taken.includes(identityOf(stored))),
    }));
    const head = plans.find(
      (plan) => plan.lanes[0] && end - startOf(plan) <= BACKLOG && !plan.lanes.some(isTakingOver),
    );
    const behind = plans.find(
      (plan) => plan !== head && (startOf(plan) < end || plan.lanes.some(isTakingOver)),
    );
    if (behind && !this.#background) this.#background = { plan: behind, done: this.#work(behind, end) };

    const pass = head && this.#partition.passFor(head);
    const step = { until: end, batchBytes: SMALL_BATCH_BYTES, maxProjects: FEW_PROJECTS };
    const isSound = pass && (await pass.run(step, this.#signal)) && (await unlessFenced(this.#audit(pass)));
    this.#head = isSound ? pass : undefined;
  }

  /** Views that readers are waiting on go before a generation that no one reads yet. */
  async #work(plan: Plan, end: number): Promise<void> {
    try {
      await this.#partition.work(
        plan,
        end,
        Number(plan.lanes.some(({ stored }) => stored.live)),
        this.#signal,
      );
      await this.#inTurn(async () => {
        this.#background = undefined;
        if (performance.now() - this.#askedAt < OWNED_MS) await this.#replan(0);
      });
    } catch (error) {
      this.#fail(error);
    }
  }

  /** A view that was deleted or evicted would otherwise stay away until its project's next event. */
  async #audit({ lanes }: Pass): Promise<void> {
    if (performance.now() - this.#auditedAt < AUDIT_MS) return;
    this.#auditedAt = performance.now();
    const { ports, generations } = this.#partition.setup;
    if (++this.#audits % AUDITS_PER_LOG_CHECK === 0) generations.doubt(this.#partition.number);
    const live = lanes.filter(({ stored }) => stored.live);
    const absent = await Promise.all(live.map(({ stored }) => ports.store.lostViews?.(stored)));
    for (const [index, lane] of live.entries()) {
      const lost = (absent[index] ?? []).filter(({ view }) => !isEntryView(lane.projection, view));
      if (lost.length === 0) continue;
      await lane.restore(lost);
      ports.logger.warn({ count: lost.length, first: lost[0] }, "views were lost, and are written again");
    }
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {});
    return result;
  }
}
