import type { Change, Checkpoint, LaneId, Store, ViewId } from "@afterloop/projection";
import { type Command, changeCommands, clearCommands, spread } from "./commands.js";
import { Connection, type RedisSettings } from "./connection.js";
import { Keys } from "./keys.js";

/**
 * Runs a list of commands, and answers with their results, only if the checkpoint has the stamp.
 * Both travel as one JSON string, which costs far less than an argument for each field.
 *
 * ARGV[3] pairs projects with their state. If one that the lane has folded has none, Redis lost it,
 * and dropping the checkpoint starts a rebuild.
 */
const IF_STAMP = `
local checkpoint = redis.call("GET", KEYS[1])
if (checkpoint and cjson.decode(checkpoint).stamp or "") ~= ARGV[1] then return false end
for _, pair in ipairs(cjson.decode(ARGV[3])) do
  if redis.call("EXISTS", pair[2]) == 0 and redis.call("SISMEMBER", KEYS[2], pair[1]) == 1 then
    redis.call("DEL", KEYS[1])
    return false
  end
end
local results = {}
for index, command in ipairs(cjson.decode(ARGV[2])) do results[index] = redis.call(unpack(command)) end
return cjson.encode(results)`;

const SAMPLE_SIZE = 10;

function viewIdOf(member: string): ViewId {
  const [project, view] = JSON.parse(member) as [string, string];
  return { project, view };
}

export class RedisStore implements Store {
  readonly #connection: Connection;
  readonly #keys: Keys;

  constructor(settings: RedisSettings, namespace: string) {
    this.#connection = new Connection(settings);
    this.#keys = new Keys(namespace);
  }

  /** Resolves when the first attempt to connect has ended, either way. */
  get attempted(): Promise<void> {
    return this.#connection.attempted;
  }

  async checkpoint(lane: LaneId): Promise<Checkpoint | undefined> {
    const json = await this.#connection.use((redis) => redis.get(this.#keys.lane(lane, "checkpoint")));
    return json === null ? undefined : JSON.parse(json);
  }

  async load(
    lane: LaneId,
    stamp: string,
    keys: [string, string[]][],
  ): Promise<(string | null)[][] | undefined> {
    const reads = keys.map(([project, fields]) => spread(["HMGET", this.#keys.state(lane, project)], fields));
    // Lua has no null inside a list: a missing field arrives as false.
    const results = await this.#ifStamp<(string | false)[]>(lane, stamp, reads.flat());
    if (!results) return undefined;
    let next = 0;
    return reads.map((commands) =>
      commands.flatMap(() => results[next++] ?? []).map((value) => (value === false ? null : value)),
    );
  }

  async commit(lane: LaneId, stamp: string | undefined, change: Change): Promise<boolean> {
    // The list of projects changes only in a commit, so the stamp guards this read as well.
    const clear = change.clear ? clearCommands(this.#keys, lane, await this.#members(lane, "projects")) : [];
    // A script out of memory is refused at its first write, and only if that write can grow the data.
    const checkpoint = ["SET", this.#keys.lane(lane, "checkpoint"), JSON.stringify(change.checkpoint)];
    const commands = [checkpoint, ...clear, ...changeCommands(this.#keys, lane, change)];
    return (await this.#ifStamp(lane, stamp ?? "", commands, change.state?.keys())) !== undefined;
  }

  async views(lane: LaneId): Promise<ViewId[]> {
    return (await this.#members(lane, "views")).sort().map(viewIdOf);
  }

  sampleMissing(lane: LaneId): Promise<ViewId[]> {
    return this.#connection.use(async (redis) => {
      const sample = (await redis.srandmember(this.#keys.lane(lane, "views"), SAMPLE_SIZE)).map(viewIdOf);
      const found = await Promise.all(
        sample.map(({ project, view }) => redis.exists(this.#keys.view(project, view))),
      );
      return sample.filter((_, index) => found[index] === 0);
    });
  }

  projects(lane: LaneId): Promise<string[]> {
    return this.#members(lane, "projects");
  }

  deadLetters(lane: LaneId, limit: number): Promise<{ count: number; letters: string[] }> {
    const key = this.#keys.lane(lane, "dead-letters");
    return this.#connection.use(async (redis) => ({
      count: await redis.zcard(key),
      letters: await redis.zrangebyscore(key, "-inf", "+inf", "LIMIT", 0, limit),
    }));
  }

  async view(project: string, view: string): Promise<string | undefined> {
    return (await this.#connection.use((redis) => redis.get(this.#keys.view(project, view)))) ?? undefined;
  }

  async close(): Promise<void> {
    this.#connection.close();
  }

  #members(lane: LaneId, set: "projects" | "views"): Promise<string[]> {
    return this.#connection.use((redis) => redis.smembers(this.#keys.lane(lane, set)));
  }

  async #ifStamp<Result>(
    lane: LaneId,
    stamp: string,
    commands: Command[],
    projects: Iterable<string> = [],
  ): Promise<Result[] | undefined> {
    const keys = [this.#keys.lane(lane, "checkpoint"), this.#keys.lane(lane, "projects")];
    const states = [...projects].map((project) => [project, this.#keys.state(lane, project)]);
    const json = await this.#connection.use((redis) =>
      redis.eval(IF_STAMP, 2, ...keys, stamp, JSON.stringify(commands), JSON.stringify(states)),
    );
    return json === null ? undefined : JSON.parse(json as string);
  }
}
