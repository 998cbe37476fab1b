import { AfterloopError, DAY_MS, type EventType } from "@afterloop/events";
import { findOrphans } from "./anchors.js";
import { type Projection, type Recipe, recipeOf } from "./contract.js";
import { countErasures, readErasures } from "./erasures.js";
import { idLaneName, idRecipe, typesOf } from "./id-lane.js";
import { Fenced, nextStamp } from "./lane.js";
import type { Extent } from "./log.js";
import { checkPartitions, type LogState } from "./log-watcher.js";
import type { Plan } from "./pass.js";
import type { Ports } from "./ports.js";
import { furthest, isSettled, newest } from "./served.js";
import { type Checkpoint, identityOf, SLOTS, type StoredLane } from "./store.js";

/** A live generation that no one has touched for this long is free for the taking. */
const LEASE_MS = 15_000;
/** How long an unused generation stays. With shared views it serves only a rollback; otherwise, some other worktree. */
const SHARED_IDLE_MS = 300_000;
const LONGEST_IDLE_MS = 14 * DAY_MS;

/** The lanes that one process runs on a partition. */
export interface Lineup {
  ids: StoredLane;
  /** Further on than `ids`, which is still being built. */
  idsStandIn?: StoredLane;
  /** A stand-in is a live lane that is kept moving until this process's own can take over. */
  lanes: (Plan["lanes"][number] & { isStandIn?: boolean })[];
}

export interface Intent {
  /** Of two processes with other settings, the one that was started later gets the shared views. */
  startedAt: number;
  /** A process that stays builds the id lane that suits it. Any other takes one that will do. */
  stays: boolean;
}

/** Begins, chooses and collects the generations of one topic's projections. */
export class Generations {
  readonly names: string[];
  readonly #ports: Ports;
  readonly #recipes: Map<string, Recipe>;
  readonly #types: EventType[];
  readonly #idLogic: string;
  /** Lanes that are known to come from this log, each with its partition. */
  readonly #verified = new Map<string, number>();

  constructor(projections: readonly Projection[], ports: Ports) {
    const { topic } = projections[0] as Projection;
    this.#ports = ports;
    this.#recipes = new Map(projections.map((projection) => [projection.name, recipeOf(projection)]));
    this.#types = projections.flatMap(({ handles }) => handles);
    this.#idLogic = idRecipe(topic, []).logic;
    this.names = [...this.#recipes.keys(), idLaneName(topic)];
  }

  /** Has the lanes of a partition, or of all, checked against the log again. */
  doubt(partition?: number): void {
    for (const [lane, at] of this.#verified) if (at === (partition ?? at)) this.#verified.delete(lane);
  }

  /** With `renews`, all begin again from the start. Throws `Fenced` if the store or the log has moved meanwhile. */
  async lineUp(logState: LogState, partition: number, intent: Intent, renews = false): Promise<Lineup> {
    const { store } = this.#ports;
    const stored = await store.lanes(this.names, partition);
    checkPartitions(logState, stored);
    const site = {
      ...logState,
      partition,
      count: countErasures(logState.erasures, logState.topic, partition),
    };
    // A look at the log from before an erasure would build a generation that shows it all again.
    if (stored.some(({ checkpoint }) => checkpoint.erasures > site.count)) {
      const erasures = await readErasures(this.#ports.log);
      if (erasures.length !== logState.erasures.length) throw new Fenced();
    }
    await this.#markOrphans(site, stored);

    const named = (wanted: string): StoredLane[] => stored.filter(({ name }) => name === wanted);
    const lineup = await this.#chooseIds(site, named(idLaneName(site.topic)), intent, renews);
    for (const [name, recipe] of this.#recipes) {
      const all = named(name);
      const current = all.filter(
        (lane) => isCurrent(lane, site) && lane.checkpoint.fingerprint === recipe.fingerprint,
      );
      const own = (!renews && newest(current)) || (await this.#begin(site, name, recipe, all, intent));
      const others = all.filter(({ slot }) => slot !== own.slot);
      lineup.lanes.push(...this.#lanesBeside(own, others, intent));
      if (isSettled(own)) await this.#collect(own, others);
    }
    const own = lineup.lanes.flatMap(({ stored, isStandIn }) => (isStandIn ? [] : stored));
    if (!(await store.keep([lineup.ids, ...own]))) throw new Fenced();
    return lineup;
  }

  async #collect(own: StoredLane, others: StoredLane[]): Promise<void> {
    for (const lane of others)
      if (isReplacedBy(lane, own) || lane.idleMs > this.#idleLimit) await this.#ports.store.drop(lane);
  }

  get #idleLimit(): number {
    return this.#ports.store.sharesViews ? SHARED_IDLE_MS : LONGEST_IDLE_MS;
  }

  #lanesBeside(own: StoredLane, others: StoredLane[], { startedAt }: Intent): Lineup["lanes"] {
    const rival = furthest(others.filter(({ live }) => live));
    if (isSettled(own) || !rival) return [{ stored: own, claimAt: startedAt }];
    const { claimedAt = 0, orphaned, fingerprint, logic } = rival.checkpoint;
    const isHeld = this.#ports.store.sharesViews && claimedAt > startedAt && rival.idleMs <= LEASE_MS;
    if (isHeld && !orphaned && fingerprint !== own.checkpoint.fingerprint) return [{ stored: own }];
    const canRun = logic === own.checkpoint.logic && !orphaned;
    return [
      ...(canRun ? [{ stored: rival, isStandIn: true }] : []),
      { stored: own, claimAt: isHeld ? claimedAt : startedAt },
    ];
  }

  async #chooseIds(site: Site, all: StoredLane[], intent: Intent, renews: boolean): Promise<Lineup> {
    const covers = (lane: StoredLane, types: EventType[]): boolean =>
      lane.checkpoint.logic === this.#idLogic && types.every((type) => typesOf(lane).includes(type));
    const usable = all
      .filter((lane) => covers(lane, this.#types))
      .sort((a, b) => b.checkpoint.offset - a.checkpoint.offset || typesOf(b).length - typesOf(a).length);
    const current = usable.filter((lane) => isCurrent(lane, site));
    const recipe = idRecipe(site.topic, intent.stays || !current[0] ? this.#types : typesOf(current[0]));
    const ids =
      (!renews &&
        newest(current.filter(({ checkpoint }) => checkpoint.fingerprint === recipe.fingerprint))) ||
      (await this.#begin(site, idLaneName(site.topic), recipe, all, intent));

    const others = all.filter(({ slot }) => slot !== ids.slot);
    for (const lane of others.filter(({ checkpoint }) => checkpoint.offset <= ids.checkpoint.offset)) {
      const isSpare = lane.checkpoint.logic !== this.#idLogic || covers(ids, typesOf(lane));
      if (isReplacedBy(lane, ids) || lane.idleMs > (isSpare ? this.#idleLimit : LONGEST_IDLE_MS))
        await this.#ports.store.drop(lane);
    }
    const idsStandIn = usable.find(
      (lane) => others.includes(lane) && lane.checkpoint.offset > ids.checkpoint.offset,
    );
    return { ids, idsStandIn, lanes: [] };
  }

  /** The first lane of a projection has no views to take over, so it is live from the start. */
  async #begin(
    site: Site,
    name: string,
    recipe: Recipe,
    siblings: StoredLane[],
    intent: Intent,
  ): Promise<StoredLane> {
    const { store, logger } = this.#ports;
    const { partition, extents } = site;
    const free = [...Array(SLOTS).keys()].find((slot) => siblings.every((lane) => lane.slot !== slot));
    const evicted = free === undefined ? this.#leastUsed(siblings) : undefined;
    const live = siblings.length === 0 && this.#recipes.has(name);
    const checkpoint: Checkpoint = {
      ...recipe,
      generation: (newest(siblings)?.checkpoint.generation ?? 0) + 1,
      offset: 0,
      partitions: extents.length,
      erasures: site.count,
      ...(live && { claimedAt: intent.startedAt, writtenUpTo: "" }),
    };
    const lane = { name, partition, slot: evicted?.slot ?? (free as number), stamp: nextStamp(), checkpoint };
    if (
      !(await store.commit(lane, evicted?.stamp, {
        stamp: lane.stamp,
        checkpoint,
        begins: true,
        claims: live,
      }))
    )
      throw new Fenced();
    logger.debug({ lane: name, partition, generation: checkpoint.generation }, "building a generation");
    return { ...lane, live, idleMs: 0 };
  }

  #leastUsed(lanes: StoredLane[]): StoredLane {
    const [lane] = lanes
      .filter(({ live, idleMs }) => !this.#ports.store.sharesViews || (!live && idleMs > LEASE_MS))
      .sort((a, b) => b.idleMs - a.idleMs);
    if (lane) return lane;
    throw new AfterloopError(
      "SETTINGS_CONFLICT",
      `${lanes[0]?.name} is being folded with ${SLOTS} other settings or versions at once; give the processes the same afterloop.yaml`,
    );
  }

  async #markOrphans(site: Site, stored: StoredLane[]): Promise<void> {
    const { log, store, logger } = this.#ports;
    const { topic, partition } = site;
    let extent = site.extents[partition] as Extent;
    const isAhead = ({ checkpoint }: StoredLane): boolean => checkpoint.offset > extent.end;
    const known = stored.filter(
      ({ name, checkpoint }) =>
        !checkpoint.orphaned && checkpoint.logic === (this.#recipes.get(name)?.logic ?? this.#idLogic),
    );
    if (known.some(isAhead)) extent = (await log.extents(topic))[partition] ?? extent;
    // An erasure may have deleted the anchors of the lanes from before it.
    const doubted = known.filter(
      (lane) => isAhead(lane) || (!this.#verified.has(identityOf(lane)) && isCurrent(lane, site)),
    );
    const orphans = await findOrphans(log, topic, extent, doubted);
    for (const lane of doubted) if (!orphans.includes(lane)) this.#verified.set(identityOf(lane), partition);
    if (orphans.length === 0) return;

    logger.warn(
      { topic, partition },
      "the views come from another log, or are ahead of this one; rebuilding",
    );
    for (const lane of orphans) {
      const checkpoint = { ...lane.checkpoint, orphaned: true as const };
      await (lane.live
        ? store.commit(lane, lane.stamp, { stamp: nextStamp(lane), checkpoint })
        : store.drop(lane));
    }
    throw new Fenced();
  }
}

interface Site extends LogState {
  partition: number;
  /** Of the erasures that bear on it. */
  count: number;
}

function isCurrent({ checkpoint }: StoredLane, { count }: Site): boolean {
  return !checkpoint.orphaned && checkpoint.erasures === count;
}

/** Whether no process can want `lane` once `successor` is complete. */
function isReplacedBy({ checkpoint }: StoredLane, { checkpoint: successor }: StoredLane): boolean {
  const isTwin =
    checkpoint.fingerprint === successor.fingerprint && checkpoint.erasures <= successor.erasures;
  return isTwin || checkpoint.orphaned === true || checkpoint.erasures < successor.erasures;
}
