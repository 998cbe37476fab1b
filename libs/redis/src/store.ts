import type { Change, Checkpoint, LaneId, Store, ViewId } from "@afterloop/projection";
import { type Command, changeCommands, clearCommands, spread } from "./commands.js";
import { Connection, type RedisSettings } from "./connection.js";
import { Keys } from "./keys.js";

/**
 * Runs a list of commands, and answers with their results, only if the checkpoint has the stamp.
 * Both travel as one JSON string, which costs far less than an argument for each field.
 */
const IF_STAMP = `
local checkpoint = redis.call("GET", KEYS[1])
if (checkpoint and cjson.decode(checkpoint).stamp or "") ~= ARGV[1] then return false end
local results = {}
for index, command in ipairs(cjson.decode(ARGV[2])) do results[index] = redis.call(unpack(command)) end
return cjson.encode(results)`;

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
    return (await this.#ifStamp(lane, stamp ?? "", commands)) !== undefined;
  }

  async views(lane: LaneId): Promise<ViewId[]> {
    return (await this.#members(lane, "views")).sort().map((member) => {
      const [project, view] = JSON.parse(member) as [string, string];
      return { project, view };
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

  async #ifStamp<Result>(lane: LaneId, stamp: string, commands: Command[]): Promise<Result[] | undefined> {
    const checkpoint = this.#keys.lane(lane, "checkpoint");
    const json = await this.#connection.use((redis) =>
      redis.eval(IF_STAMP, 1, checkpoint, stamp, JSON.stringify(commands)),
    );
    return json === null ? undefined : JSON.parse(json as string);
  }
}
