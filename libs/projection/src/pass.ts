import { AfterloopError, giveWay, groupBy, mapPaced, shouldGiveWay, type Topic } from "@afterloop/events";
import { anchorsOf } from "./anchors.js";
import { type Projection, recipeOf } from "./contract.js";
import { decodeRecords, typesBesides } from "./decode.js";
import type { Erasure } from "./erasures.js";
import { IdLane, typesOf } from "./id-lane.js";
import { type Cache, Fenced } from "./lane.js";
import type { Batch } from "./log.js";
import type { Ports } from "./ports.js";
import { ProjectionLane } from "./projection-lane.js";
import { byKey, inLogOrder, partOf, RECORDS_PER_SLICE, type Slice } from "./slices.js";
import { identityOf, type StoredLane } from "./store.js";

/** For a thread that also answers requests, or is an agent's own. */
export const SMALL_BATCH_BYTES = 256 * 1024;
/** On such a thread: a commit cannot give way, and neither can the loading of its projects. */
export const FEW_PROJECTS = 100;
/** How many live records the id lane may fold between commits. */
const IDS_BEHIND = 50;
/** A larger read leaves its pieces lying in memory for longer. */
const READ_BYTES = 3 * 1024 * 1024;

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

/** Whether the lane has yet to take the views over, or to write them all. */
export function isTakingOver({ stored, claimAt }: Plan["lanes"][number]): boolean {
  return stored.live ? stored.checkpoint.writtenUpTo !== undefined : claimAt !== undefined;
}

export interface Step {
  until: number;
  /** Of one batch, and so of one commit. */
  batchBytes: number;
  /** Of one commit. A batch with more is committed in parts. */
  maxProjects?: number;
  /** Stops after one batch, so that other work gets a turn. */
  once?: boolean;
}

export interface Job extends Step {
  plan: Plan;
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
      // A worker thread loads its code from disk, where it may have been replaced.
      if (!earlier && recipeOf(projection).logic !== stored.checkpoint.logic)
        throw new AfterloopError("UNSUPPORTED_DATA", "Afterloop was upgraded under this process; restart it");
      return reuse(earlier?.lanes ?? [], stored) ?? new ProjectionLane(projection, stored, ports, cache);
    });
  }

  get offset(): number {
    return Math.min(this.#ids.offset, ...this.lanes.map(({ offset }) => offset));
  }

  get #takingOver(): ProjectionLane[] {
    return this.lanes.filter(({ stored }, index) =>
      isTakingOver({ stored, claimAt: this.#plan.lanes[index]?.claimAt }),
    );
  }

  /** Folds up to `until` and then makes any claims. False if another process got in the way, so that the rest needs a new plan. */
  run(step: Step, signal?: AbortSignal): Promise<boolean> {
    return unlessFenced(
      this.#foldUntil(step, signal).then(() =>
        this.offset >= step.until ? this.#publish(step, signal) : undefined,
      ),
    );
  }

  /** Folds a live batch, and any records before it. Nothing waits for its ids, so they may stay unwritten until `flush`. */
  receive(batch: Batch, signal: AbortSignal): Promise<boolean> {
    const step = { until: batch.to, batchBytes: SMALL_BATCH_BYTES, maxProjects: FEW_PROJECTS };
    return unlessFenced(this.#foldUntil(step, signal, batch));
  }

  flush(): Promise<void> {
    return this.#ids.commit();
  }

  /**
   * A rival stops at the claim, so the log's end just after it is as far as the rival can have got. Views
   * are written from there on, and no reader sees one go back. New events are folded between the commits.
   */
  async #publish({ batchBytes, maxProjects }: Step, signal?: AbortSignal): Promise<void> {
    const { topic, partition, lanes } = this.#plan;
    for (const [index, lane] of this.lanes.entries()) {
      const claimAt = lanes[index]?.claimAt;
      if (claimAt !== undefined && !lane.stored.live && !signal?.aborted) await lane.claim(claimAt);
    }
    while (this.#takingOver.length > 0) {
      const until = (await this.#ports.log.extents(topic))[partition]?.end ?? 0;
      await this.#foldUntil({ until, batchBytes, maxProjects }, signal);
      if (signal?.aborted) return;
      await allPaced(this.#takingOver, (lane) => lane.writeViews());
      await giveWay();
    }
  }

  async #foldUntil(step: Step, signal?: AbortSignal, inHand?: Batch): Promise<void> {
    const { until, batchBytes, maxProjects, once } = step;
    let batch = inHand;
    for (let reads = 0; this.offset < until && !signal?.aborted; ) {
      if (!batch || this.offset < batch.from || this.offset >= batch.to) {
        if (reads++ > 0 && once) return;
        if (reads > 1) await giveWay();
        batch = await this.#read(batchBytes, until);
      }
      const part = maxProjects ? partOf(batch, Math.max(this.offset, batch.from), maxProjects) : batch;
      if (part.from > batch.from && shouldGiveWay()) await giveWay();
      if (part.to >= until) for (const lane of this.#takingOver) lane.lookAhead();
      await this.#fold(part, signal);
      // A batch of several slices has put projects down, which the next must not load before they are written.
      await this.#commit(part === inHand && batch.records.length <= RECORDS_PER_SLICE ? IDS_BEHIND : 0);
    }
  }

  async #read(batchBytes: number, until: number): Promise<Batch> {
    const { log, logger } = this.#ports;
    const { topic, partition } = this.#plan;
    const from = this.offset;
    const unwanted = log.codec.idsOf(typesBesides(topic, typesOf(this.#ids.stored)));
    const read = (offset: number): Promise<Batch> =>
      log.read(topic, partition, offset, Math.min(batchBytes, READ_BYTES), unwanted);
    const batch = await read(from);
    for (let bytes = READ_BYTES; bytes < batchBytes && batch.to < until; bytes += READ_BYTES) {
      const more = await read(batch.to);
      if (more.from !== batch.to || more.to === more.from) break;
      for (const record of more.records) batch.records.push(record);
      batch.to = more.to;
    }
    // The log has become shorter than it was when the plan was made.
    if (batch.to <= from) throw new Fenced();
    if (batch.from > from) {
      const gap = { topic, partition, from, to: batch.from };
      logger.warn(gap, "retention deleted records before they were folded; the views lack them");
      for (const lane of [this.#ids, ...this.lanes]) lane.pass(batch.from);
      await this.#commit();
    }
    return batch;
  }

  /** Each lane ends either past the batch or where it was. */
  async #fold(batch: Batch, signal?: AbortSignal): Promise<void> {
    const anchors = anchorsOf(batch.records);
    for (const slice of [byKey, inLogOrder]) {
      const due = this.lanes.filter(({ offset }) => offset < batch.to);
      const outcome = await this.#foldSlices(batch, slice(batch.records), due, signal).catch((error) => {
        this.#ids.rewind();
        throw error;
      });
      for (const lane of [this.#ids, ...due]) {
        if (typeof outcome === "string") lane.rewind();
        else if (!outcome.failed.has(lane)) lane.pass(batch.to, anchors);
      }
      if (outcome !== "miskeyed") return;
    }
  }

  async #foldSlices(
    batch: Batch,
    slices: Slice[],
    due: ProjectionLane[],
    signal?: AbortSignal,
  ): Promise<{ failed: Set<IdLane | ProjectionLane> } | "miskeyed" | "given up"> {
    const ids = this.#ids;
    const types =
      ids.offset < batch.to ? typesOf(ids.stored) : due.flatMap(({ projection }) => projection.handles);
    const source = { ...this.#plan, types };
    const failed = new Set<IdLane | ProjectionLane>();
    for (const [index, { records, keys }] of slices.entries()) {
      if (index > 0) await giveWay();
      if (signal?.aborted) return "given up";
      const sorted = await decodeRecords(this.#ports.log, source, records);
      if (keys && sorted.events.some(({ event, index }) => event.project !== keys[index])) return "miskeyed";
      const byProject = groupBy(sorted.events, ({ event }) => event.project);
      if (!(await ids.mark(batch, byProject))) return "given up";
      await allPaced(due, async (lane) => {
        if (!failed.has(lane) && !(await lane.fold(sorted, byProject))) failed.add(lane);
      });
      if (keys) await mapPaced([ids, ...due], (lane) => lane.putDown(keys.at(-1)));
    }
    return { failed };
  }

  /** Each lane commits for itself, and all in one round trip. */
  #commit(idsBehind = 0): Promise<void> {
    const { offset, stored } = this.#ids;
    const lanes = offset - stored.checkpoint.offset > idsBehind ? [...this.lanes, this.#ids] : this.lanes;
    return allPaced(lanes, (lane) => lane.commit());
  }
}

/** Runs the lanes side by side. Leaves nothing running behind a failure, and lets an outage speak before a lost race. */
async function allPaced<Item>(lanes: Item[], work: (lane: Item) => Promise<void>): Promise<void> {
  const failures: unknown[] = [];
  await Promise.all(await mapPaced(lanes, (lane) => work(lane).catch((error) => failures.push(error))));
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
