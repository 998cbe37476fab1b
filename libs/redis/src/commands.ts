import { type Change, type LaneId, SLOTS, type ViewId } from "@afterloop/projection";
import type { Keys, Part } from "./keys.js";
import { ARGUMENTS_PER_COMMAND, type Program } from "./scripts.js";

type Argument = string | Buffer;

/** No project name holds a brace. */
export function fieldOf(project: string, page: string): string {
  return `${project}}${page}`;
}

export function memberOf({ project, view }: ViewId): string {
  return JSON.stringify([project, view]);
}

export function viewIdOf(member: string): ViewId {
  const [project, view] = JSON.parse(member) as [string, string];
  return { project, view };
}

/** When the view expires, or 0, and its JSON. It is empty for a view that is to be deleted. */
export function copyOf({ json, ttlMs }: { json: string | null; ttlMs?: number }, now: number): string {
  return json === null ? "" : `${ttlMs ? now + ttlMs : 0} ${json}`;
}

/** The keys and arguments with which the COMMIT script makes this change. */
export function commitArguments(
  names: Keys,
  lane: LaneId,
  stamp: string,
  change: Change,
  now: number,
): { keys: string[]; values: Argument[] } {
  const { begins = false, claims = false } = change;
  const others = begins || claims ? [...Array(SLOTS).keys()].filter((slot) => slot !== lane.slot) : [];
  const keys = [lane.slot, ...others].flatMap((slot) => names.lane({ ...lane, slot }));
  const program: Program = { begins, claims, lanes: 1 + others.length, commands: [] };
  const values: Argument[] = [];
  const add = (name: string, key: number, args: Argument[]): void => {
    program.commands.push([name, key, args.length]);
    values.push(...args);
  };
  const spread = (name: string, part: Part, args: Argument[]): void => {
    for (let start = 0; start < args.length; start += ARGUMENTS_PER_COMMAND)
      add(name, keys.indexOf(names.part(lane, part)) + 1, args.slice(start, start + ARGUMENTS_PER_COMMAND));
  };

  const [saved, deleted]: [Argument[], string[]] = [[], []];
  for (const [project, pages] of change.pages ?? []) {
    for (const [page, bytes] of pages) {
      if (bytes === null) deleted.push(fieldOf(project, page));
      else saved.push(fieldOf(project, page), bytes);
    }
  }
  spread("HSET", "pages", saved);
  spread("HDEL", "pages", deleted);
  spread("SADD", "projects", [...(change.pages?.keys() ?? [])]);

  const { views = [], deadLetters = [] } = change;
  const copies = names.isCluster ? keys.push(names.copies(lane)) : undefined;
  for (const one of views) {
    const { project, view, json, ttlMs } = one;
    if (copies) add("HSET", copies, [memberOf(one), copyOf(one, now)]);
    else if (json === null) add("UNLINK", keys.push(names.view(project, view)), []);
    else add("SET", keys.push(names.view(project, view)), ttlMs ? [json, "PX", String(ttlMs)] : [json]);
  }
  spread("SADD", "views", views.filter(({ json }) => json !== null).map(memberOf));
  spread("SREM", "views", views.filter(({ json }) => json === null).map(memberOf));

  for (const [offset, letter] of deadLetters) {
    const score = String(offset);
    if (letter === null) spread("ZREMRANGEBYSCORE", "dead-letters", [score, score]);
    else spread("ZADD", "dead-letters", [score, letter]);
  }
  const head = [stamp, change.stamp, JSON.stringify(change.checkpoint), JSON.stringify(program)];
  return { keys, values: [...head, ...values] };
}
