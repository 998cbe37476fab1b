import { AfterloopError } from "@afterloop/events";
import type { Harness } from "@afterloop/importers";
import { findNodeAtLocation, type ParseError, parse, parseTree } from "jsonc-parser";
import { z } from "zod";
import { withMember, withoutMember } from "./json-edits.js";

const handler = z.looseObject({ command: z.string().optional() });
const group = z.looseObject({ matcher: z.string().optional(), hooks: z.array(handler).optional() });
const settingsFile = z.looseObject({ hooks: z.record(z.string(), z.unknown()).optional() });
const eventsOfFile = z.object({ hooks: z.record(z.string(), z.array(group)) });

type Group = z.output<typeof group>;
export type Hooks = Record<string, Group[]>;

const OURS = /(^|[\s/\\])afterloop(\.cjs)?['"]? hook(\s|$)/;

/** Gemini CLI keeps switches among its events, such as `enabled`. */
const EVENT = /^[A-Z]/;

const TIMEOUT_SECONDS = 10;
const END_TIMEOUT_SECONDS = 3;

export function hooksFor(
  { moments, shellTools, delegationTool = "", timeoutsInMs }: Harness,
  command: string,
): Hooks {
  return Object.fromEntries(
    Object.entries(moments).map(([event, moment]) => {
      const timeout = (moment === "end" ? END_TIMEOUT_SECONDS : TIMEOUT_SECONDS) * (timeoutsInMs ? 1000 : 1);
      const matcher =
        moment === "before" ? [...shellTools, delegationTool].filter(Boolean).join("|") : undefined;
      return [event, [{ matcher, hooks: [{ type: "command", command, timeout }] }]];
    }),
  );
}

/** Gemini CLI allows comments. Throws on any other departure from JSON. */
export function settingsIn(text: string): unknown {
  const errors: ParseError[] = [];
  const value = parse(text.trim() || "{}", errors);
  if (errors.length > 0) throw new AfterloopError("INVALID_SETTINGS", "it is not valid JSON");
  return value;
}

function hooksIn(text: string): Hooks {
  const { hooks = {} } = checked(settingsFile, settingsIn(text));
  const events = Object.entries(hooks).filter(([name]) => EVENT.test(name));
  return checked(eventsOfFile, { hooks: Object.fromEntries(events) }).hooks;
}

function checked<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const path = result.error.issues[0]?.path.join(".");
  throw new AfterloopError("INVALID_SETTINGS", `"${path}" is not as the harness expects`);
}

/** One line for each of Afterloop's hooks in the file. */
export function ourHooks(text: string): string[] {
  return Object.entries(hooksIn(text)).flatMap(([event, groups]) =>
    groups.flatMap(({ matcher, hooks = [] }) =>
      hooks
        .filter(({ command = "" }) => OURS.test(command))
        .map(({ command }) => `${event}${matcher ? ` (${matcher})` : ""}: ${command}`),
    ),
  );
}

/** A text that cannot be read is taken to hold them if it names Afterloop. */
export function holdsOurHooks(text: string): boolean {
  try {
    return ourHooks(text).length > 0;
  } catch {
    return /afterloop/i.test(text);
  }
}

/** The file with these as its only Afterloop hooks. No other byte changes. Undefined stands for no file. */
export function withHooks(old: string | undefined, ours: Hooks): string | undefined {
  hooksIn(old ?? "");
  const [, mark = "", body = ""] = /^(\ufeff?)(.*)$/s.exec(old ?? "") ?? [];
  const rest = withoutOurs(body);
  // A file that was made for the hooks starts with its brace. One that was blank keeps its blanks in front.
  const isOurFile = old === undefined || (rest.trim() === "" && body.startsWith("{") && body.endsWith("\n"));
  let text = isOurFile ? "" : rest;
  for (const [event, groups] of Object.entries(ours))
    for (const one of groups) text = withGroup(text, event, one);
  if (!isOurFile) return mark + text;
  return text ? `${text}\n` : undefined;
}

function withGroup(text: string, event: string, added: Group): string {
  const root = parseTree(text);
  if (!root) return text + JSON.stringify({ hooks: { [event]: [added] } }, null, 2);
  const [hooks, groups] = [findNodeAtLocation(root, ["hooks"]), findNodeAtLocation(root, ["hooks", event])];
  if (groups) return withMember(text, groups, added);
  return hooks
    ? withMember(text, hooks, [added], event)
    : withMember(text, root, { [event]: [added] }, "hooks");
}

function withoutOurs(text: string): string {
  const root = parseTree(text);
  const events = (root && findNodeAtLocation(root, ["hooks"])?.children) ?? [];
  for (const one of events.flatMap(({ children }) => children?.[1]?.children ?? [])) {
    const handlers = findNodeAtLocation(one, ["hooks"])?.children ?? [];
    const own = handlers.find((handler) => OURS.test(findNodeAtLocation(handler, ["command"])?.value ?? ""));
    if (!root || !own) continue;
    const [above, below] = [text.slice(0, root.offset), text.slice(root.offset + root.length)];
    // Comments alone are no JSON.
    const emptied = above + ((above + below).trim() ? "{}" : "") + below;
    return withoutOurs(withoutMember(text, handlers.length > 1 ? own : one) ?? emptied);
  }
  return text;
}
