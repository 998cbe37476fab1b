import { hash } from "node:crypto";
import {
  type Change,
  identityOf,
  type LaneId,
  SLOTS,
  type Store,
  type StoredLane,
  type ViewId,
} from "@afterloop/projection";
import { commitArguments, fieldOf, memberOf } from "./commands.js";
import { Connection, type RedisSettings } from "./connection.js";
import { FIRST_FORMAT_SLOT, Keys } from "./keys.js";
import { ARGUMENTS_PER_COMMAND, COMMIT, DROP, type Head, KEEP, LOAD } from "./scripts.js";
import { ViewReads } from "./view-reads.js";

const VIEWS_PER_AUDIT = 1000;

function viewIdOf(member: string): ViewId {
  const [project, view] = JSON.parse(member) as [string, string];
  return { project, view };
}

/** Anything else in the key counts as no lane, as it does for the scripts. */
function laneIn(id: LaneId, json: string | null | undefined, now: number): StoredLane[] {
  try {
    const head = JSON.parse(json ?? "");
    if (id.slot !== FIRST_FORMAT_SLOT) {
      const { stamp, live, checkpoint, usedAt }: Head = head;
      return [{ ...id, stamp, live, checkpoint: JSON.parse(checkpoint), idleMs: now - usedAt }];
    }
    const { stamp, offset, partitions, fingerprint, rebuildUntil } = head;
    const recipe = { logic: "first format", settings: null, fingerprint };
    const writtenUpTo = rebuildUntil === undefined ? undefined : "";
    const checkpoint = {
      ...recipe,
      generation: 0,
      offset,
      partitions,
      erasures: 0,
      claimedAt: 0,
      writtenUpTo,
    };
    return [{ ...id, stamp, live: true, checkpoint, idleMs: 0, isUnfenced: true }];
  } catch {
    return [];
  }
}

export class RedisStore implements Store {
  readonly sharesViews = true;
  readonly #connection: Connection;
  readonly #views: ViewReads;
  readonly #keys: Keys;
  readonly #digests = new Map<string, string>();
  /** A lane of the first format keeps no time of use, so it counts from when its stamp was first seen. */
  readonly #firstSeen = new Map<string, { stamp: string; at: number }>();
  /** Where each lane's audit goes on. */
  readonly #cursors = new Map<string, string>();

  constructor(settings: RedisSettings, namespace: string) {
    this.#connection = new Connection(settings);
    this.#views = new ViewReads(this.#connection);
    this.#keys = new Keys(namespace);
  }

  /** Resolves when the first attempt to connect has ended, either way. */
  get attempted(): Promise<void> {
    return this.#connection.attempted;
  }

  async lanes(names: readonly string[], partition: number): Promise<StoredLane[]> {
    const slots = [FIRST_FORMAT_SLOT, ...Array(SLOTS).keys()];
    const ids = names.flatMap((name) => slots.map((slot) => ({ name, partition, slot })));
    const [heads, time] = await this.#connection.use((redis) =>
      // Leases go by Redis's clock, which all share. A reader that may not ask for it has no use for them.
      Promise.all([
        redis.mget(ids.map((id) => this.#keys.part(id, "checkpoint"))),
        redis.time().catch(() => {}),
      ]),
    );
    const now = time ? 1000 * Number(time[0]) + Number(time[1]) / 1000 : Date.now();
    const lanes = ids.flatMap((id, index) => (heads[index] ? laneIn(id, heads[index], now) : []));
    for (const old of lanes.filter(({ isUnfenced }) => isUnfenced)) {
      const key = this.#keys.part(old, "checkpoint");
      if (this.#firstSeen.get(key)?.stamp !== old.stamp)
        this.#firstSeen.set(key, { stamp: old.stamp, at: now });
      old.idleMs = now - (this.#firstSeen.get(key)?.at ?? now);
      old.live = !lanes.some(
        (lane) => lane !== old && lane.name === old.name && lane.checkpoint.claimedAt !== undefined,
      );
    }
    return lanes;
  }

  async keep(lanes: readonly StoredLane[]): Promise<boolean> {
    const keys = lanes.flatMap((lane) => this.#keys.lane(lane));
    return (await this.#run(KEEP, keys, [])) === 1;
  }

  async load(
    lane: LaneId,
    stamp: string,
    pages: [string, string[]][],
  ): Promise<(Buffer | null)[][] | undefined> {
    const fields = pages.flatMap(([project, names]) => names.map((name) => fieldOf(project, name)));
    const found = (await this.#run(LOAD, this.#keys.lane(lane), [stamp, ...fields])) as
      | (Buffer | null)[]
      | null;
    let next = 0;
    return found ? pages.map(([, names]) => names.map(() => found[next++] ?? null)) : undefined;
  }

  async commit(lane: LaneId, stamp: string | undefined, change: Change): Promise<boolean> {
    const { keys, values } = commitArguments(this.#keys, lane, stamp ?? "", change);
    return (await this.#run(COMMIT, keys, values)) === 1;
  }

  async drop(lane: StoredLane): Promise<void> {
    if (lane.slot !== FIRST_FORMAT_SLOT)
      return void (await this.#run(DROP, this.#keys.lane(lane), [identityOf(lane)]));
    const states = (await this.projects(lane)).map((project) => this.#keys.firstFormatState(lane, project));
    for (const keys = [...states, ...this.#keys.lane(lane).reverse()]; keys.length > 0; )
      await this.#connection.use((redis) => redis.unlink(keys.splice(0, ARGUMENTS_PER_COMMAND)));
  }

  projects(lane: LaneId): Promise<string[]> {
    return this.#connection.use((redis) => redis.smembers(this.#keys.part(lane, "projects")));
  }

  async views(lane: LaneId): Promise<ViewId[]> {
    return (await this.#connection.use((redis) => redis.smembers(this.#keys.part(lane, "views")))).map(
      viewIdOf,
    );
  }

  async lists(lane: LaneId, view: ViewId): Promise<boolean> {
    return (
      (await this.#connection.use((redis) =>
        redis.sismember(this.#keys.part(lane, "views"), memberOf(view)),
      )) === 1
    );
  }

  lostViews(lane: LaneId): Promise<ViewId[]> {
    const key = this.#keys.part(lane, "views");
    return this.#connection.use(async (redis) => {
      const [cursor, members] = await redis.sscan(
        key,
        this.#cursors.get(key) ?? "0",
        "COUNT",
        VIEWS_PER_AUDIT,
      );
      this.#cursors.set(key, cursor);
      const ids = members.map(viewIdOf);
      const keys = ids.map(({ project, view }) => this.#keys.view(project, view));
      if (keys.length === 0 || (await redis.exists(keys)) === keys.length) return [];
      const found = await Promise.all(keys.map((view) => redis.exists(view)));
      return ids.filter((_, index) => found[index] === 0);
    });
  }

  deadLetters(lane: LaneId, limit: number): Promise<{ count: number; letters: string[] }> {
    const key = this.#keys.part(lane, "dead-letters");
    return this.#connection.use(async (redis) => ({
      count: await redis.zcard(key),
      letters: await redis.zrangebyscore(key, "-inf", "+inf", "LIMIT", 0, limit),
    }));
  }

  view(project: string, view: string): Promise<string | undefined> {
    return this.#views.get(project, this.#keys.view(project, view));
  }

  async inspect(): Promise<string[]> {
    const info = await this.#connection.use((redis) =>
      redis.ping().then(() => redis.info("memory").catch(() => "")),
    );
    const field = (name: string): string => new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1] ?? "";
    const [limit, policy] = [Number(field("maxmemory")), field("maxmemory_policy")];
    if (limit === 0) return [];
    if (policy !== "noeviction")
      return [
        `Redis evicts keys (maxmemory-policy ${policy}), and each loss costs a rebuild; set it to noeviction`,
      ];
    return Number(field("used_memory")) < limit
      ? []
      : ["Redis has reached its maxmemory, so the views cannot change"];
  }

  async close(): Promise<void> {
    this.#connection.close();
  }

  #run(script: string, keys: string[], values: (string | Buffer)[]): Promise<unknown> {
    const digest = this.#digests.get(script) ?? hash("sha1", script);
    this.#digests.set(script, digest);
    const args = [keys.length, ...keys, ...values];
    return this.#connection.use((redis) =>
      redis.callBuffer("EVALSHA", [digest, ...args]).catch((error) => {
        // An ACL may allow EVAL alone.
        if (!/^NO(SCRIPT|PERM.*evalsha)/i.test(error.message)) throw error;
        return redis.callBuffer("EVAL", [script, ...args]);
      }),
    );
  }
}
