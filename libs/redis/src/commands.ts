import type { Change, LaneId } from "@afterloop/projection";
import type { Keys } from "./keys.js";

export type Command = string[];

/** Even, so that a field stays with its value, and well inside Lua's limit on unpacked arguments. */
const ARGUMENTS_PER_COMMAND = 4000;

/** As many commands as it takes to pass all of `rest`; none if it is empty. */
export function spread(head: Command, rest: string[]): Command[] {
  const commands: Command[] = [];
  for (let start = 0; start < rest.length; start += ARGUMENTS_PER_COMMAND) {
    commands.push(head.concat(rest.slice(start, start + ARGUMENTS_PER_COMMAND)));
  }
  return commands;
}

export function clearCommands(keys: Keys, lane: LaneId, projects: string[]): Command[] {
  const states = projects.map((project) => keys.state(lane, project));
  return spread(["UNLINK"], [...states, keys.lane(lane, "projects"), keys.lane(lane, "dead-letters")]);
}

export function changeCommands(keys: Keys, lane: LaneId, change: Change): Command[] {
  const commands = spread(["SADD", keys.lane(lane, "projects")], [...(change.state?.keys() ?? [])]);

  for (const [project, entries] of change.state ?? []) {
    const saved: string[] = [];
    const deleted: string[] = [];
    for (const [field, value] of entries) {
      if (value === null) deleted.push(field);
      else saved.push(field, value);
    }
    const state = keys.state(lane, project);
    commands.push(...spread(["HSET", state], saved), ...spread(["HDEL", state], deleted));
  }

  const listed: string[] = [];
  const unlisted = (change.unlisted ?? []).map(({ project, view }) => JSON.stringify([project, view]));
  for (const { project, view, json, ttlMs } of change.views ?? []) {
    (json === null ? unlisted : listed).push(JSON.stringify([project, view]));
    if (json === null) commands.push(["UNLINK", keys.view(project, view)]);
    else if (json !== undefined)
      commands.push(["SET", keys.view(project, view), json, ...(ttlMs ? ["PX", String(ttlMs)] : [])]);
  }
  const views = keys.lane(lane, "views");
  commands.push(...spread(["SADD", views], listed), ...spread(["SREM", views], unlisted));

  const letters = keys.lane(lane, "dead-letters");
  for (const [offset, letter] of change.deadLetters ?? []) {
    const score = String(offset);
    commands.push(
      letter === null ? ["ZREMRANGEBYSCORE", letters, score, score] : ["ZADD", letters, score, letter],
    );
  }
  return commands;
}
