import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { EventType, Topic } from "@afterloop/events";
import { anchorsOf } from "./anchors.js";
import type { Projection } from "./contract.js";
import type { Erasure } from "./erasures.js";
import { IdLane, typesOf } from "./id-lane.js";
import { type Cache, Fenced } from "./lane.js";
import type { Batch } from "./log.js";
import type { Ports } from "./ports.js";
import { ProjectionLane } from "./projection-lane.js";
import { type Screened, screen } from "./screen.js";
import { identityOf, type StoredLane } from "./store.js";

/** Lanes that stand close together on one partition. It is plain data, so another thread can run it. */
export interface Plan {
  topic: Topic;
  partition: number;
  partitions: number;
  erasures: Erasure[];
  ids: StoredLane;
  /** With `claimAt`, a lane is to become live once it has caught up. */
  lanes: { stored: StoredLane; claimAt?: number }[];
}

/** One step of a plan. */
export interface Job {
  plan: Plan;
  until: number;
  /** Whether `until` is the end of the log, so that claims are due. */
  isLast: boolean;
  /** A thread that has others to serve takes small batches. */
  batchBytes: number;
}

/** Reads, decodes and deduplicates each record once, and hands the same frozen event to each lane. */
export class Pass {
  readonly #plan: Plan;
  readonly #ports: Ports;
  readonly #ids: IdLane;
  readonly lanes: ProjectionLane[];

  /** Lanes that `earlier` ran too keep what they have cached, if no one else has moved them. */
  constructor(plan: Plan, projections: readonly Projection[], ports: Ports, cache?: Cache, earlier?: Pass) {
    this.#plan = plan;
    this.#ports = ports;
    const reuse = <Kind extends IdLane | ProjectionLane>(
      lanes: Kind[],
      stored: StoredLane,
    ): Kind | undefined => {
      const lane = lanes.find((one) => identityOf(one.stored) === identityOf(stored));
      lane?.rewind(stored);
      return lane;
    };
    this.#ids = reuse(earlier ? [earlier.#ids] : [], plan.ids) ?? new IdLane(plan.ids, ports, cache);
    this.lanes = plan.lanes.map(({ stored }) => {
      const projection = projections.find(({ name }) => name === stored.name) as Projection;
      return reuse(earlier?.lanes ?? [], stored) ?? new ProjectionLane(projection, stored, ports, cache);
    });
  }

  get offset(): number {
    return Math.min(this.#ids.offset, ...this.lanes.map(({ offset }) => offset));
  }

  /** False if another process got in the way. What could be committed is, and the rest needs a new plan. */
  async run(
    { until, isLast, batchBytes }: Omit<Job, "plan">,
    signal?: AbortSignal,
    inHand?: Batch,
  ): Promise<boolean> {
    const folded = await unlessFenced(this.#foldUntil(until, batchBytes, signal, inHand));
    const committed = await unlessFenced(this.#commit());
    return folded && committed && (!isLast || unlessFenced(this.#publish(batchBytes, signal)));
  }

  /**
   * A rival stops at the claim, so the log's end just after it is as far as the rival can have got. Views
   * are written from there on, and no reader sees one go back. New events are folded between the commits.
   */
  async #publish(batchBytes: number, signal?: AbortSignal): Promise<void> {
    const { topic, partition, lanes } = this.#plan;
    for (const [index, lane] of this.lanes.entries()) {
      const claimAt = lanes[index]?.claimAt;
      if (claimAt !== undefined && !lane.stored.live && !signal?.aborted) await lane.claim(claimAt);
    }
    const isUnwritten = ({ stored }: ProjectionLane): boolean =>
      stored.live && stored.checkpoint.writtenUpTo !== undefined;
    while (this.lanes.some(isUnwritten)) {
      const end = (await this.#ports.log.extents(topic))[partition]?.end ?? 0;
      await this.#foldUntil(end, batchBytes, signal);
      if (signal?.aborted) return this.#commit();
      await this.#commit((lane) => (isUnwritten(lane) ? lane.writeViews() : lane.commit()));
      await yieldToEventLoop();
    }
  }

  async #foldUntil(until: number, batchBytes: number, signal?: AbortSignal, inHand?: Batch): Promise<void> {
    const { log, logger } = this.#ports;
    const { topic, partition } = this.#plan;
    const read = (from: number): { from: number; batch: Promise<Batch> } => {
      const batch = log.read(topic, partition, from, batchBytes);
      // One that is read ahead may never be waited for.
      batch.catch(() => {});
      return { from, batch };
    };
    let ahead: ReturnType<typeof read> | undefined;
    for (let { offset } = this; offset < until && !signal?.aborted; { offset } = this) {
      if (inHand && inHand.from <= offset && offset < inHand.to) {
        await this.#fold(inHand);
        continue;
      }
      const batch = await (ahead?.from === offset ? ahead : read(offset)).batch;
      if (batch.from > offset) {
        const gap = { topic, partition, from: offset, to: batch.from };
        logger.warn(gap, "retention deleted records before they were folded; the views lack them");
        for (const lane of [this.#ids, ...this.lanes]) lane.pass(batch.from);
      } else if (batch.to <= offset) {
        // The log has become shorter than it was when the plan was made.
        throw new Fenced();
      }
      ahead = batch.to < until ? read(batch.to) : undefined;
      if (ahead) await yieldToEventLoop();
      await this.#fold(batch);
    }
  }

  async #fold(batch: Batch): Promise<void> {
    const ids = this.#ids;
    const due = this.lanes.filter(({ offset }) => offset < batch.to);
    const types: readonly EventType[] =
      ids.offset < batch.to ? typesOf(ids.stored) : due.flatMap(({ projection }) => projection.handles);
    const screened = await screen(this.#ports.log, { ...this.#plan, types }, batch.records);
    const byProject = groupByProject(screened.events);
    const anchors = anchorsOf(batch.records);
    if (!(await ids.mark(batch, byProject))) return;
    ids.pass(batch.to, anchors);
    await allSettled(
      due.map(async (lane) => {
        if (await lane.fold(screened, byProject)) lane.pass(batch.to, anchors);
      }),
    );
  }

  /** Each lane commits for itself, and all in one round trip. */
  #commit(commit = (lane: ProjectionLane): Promise<void> => lane.commit()): Promise<void> {
    return allSettled([...this.lanes.map(commit), this.#ids.commit()]);
  }
}

function groupByProject(entries: Screened["events"]): Map<string, Screened["events"]> {
  const groups = new Map<string, Screened["events"]>();
  for (const entry of entries) {
    const group = groups.get(entry.event.project);
    if (group) group.push(entry);
    else groups.set(entry.event.project, [entry]);
  }
  return groups;
}

/** Leaves nothing running behind a failure, and lets an outage speak before a lost race. */
async function allSettled(work: Promise<void>[]): Promise<void> {
  const failures = (await Promise.allSettled(work)).flatMap((one) =>
    one.status === "rejected" ? [one.reason] : [],
  );
  if (failures.length > 0) throw failures.find((error) => !(error instanceof Fenced)) ?? failures[0];
}

export async function unlessFenced(work: Promise<unknown>): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    if (error instanceof Fenced) return false;
    throw error;
  }
}
