import { AfterloopError } from "@afterloop/events";
import { applyEdits, modify } from "jsonc-parser";
import { z } from "zod";

const handler = z.looseObject({ command: z.string().optional() });
const group = z.looseObject({ matcher: z.string().optional(), hooks: z.array(handler).optional() });
const settingsFile = z.looseObject({ hooks: z.record(z.string(), z.array(group)).optional() });

type Group = z.output<typeof group>;
export type Hooks = Record<string, Group[]>;

const OURS = /(^|[\s/\\])afterloop(\.cjs)?['"]? hook(\s|$)/;

/** Only the gate and the session's start are waited for. Timeouts are in seconds. */
export function hooksFor(harness: "claude" | "codex", command: string): Hooks {
  const on = (more: object, matcher?: string): Group[] => [
    { matcher, hooks: [{ type: "command", command, timeout: 10, ...more }] },
  ];
  return {
    SessionStart: on({}),
    PreToolUse: on({}, "Bash"),
    PostToolUse: on({ async: true }),
    [harness === "claude" ? "PostToolUseFailure" : "Stop"]: on({ async: true }),
    SessionEnd: on({ timeout: 3 }),
  };
}

function hooksIn(text: string): Hooks {
  try {
    const value = JSON.parse(text.trim() || "{}");
    settingsFile.parse(value);
    // Not the parsed copy, whose keys are in the schema's order.
    return value.hooks ?? {};
  } catch (error) {
    const cause =
      error instanceof z.ZodError
        ? `"${error.issues[0]?.path.join(".")}" is not as the harness expects`
        : "it is not valid JSON";
    throw new AfterloopError("INVALID_SETTINGS", cause);
  }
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

/** The file with these as its only Afterloop hooks. Outside `hooks`, not a byte changes. */
export function withHooks(text: string, ours: Hooks): string {
  const hooks: Hooks = {};
  for (const [event, groups] of Object.entries(hooksIn(text))) {
    const others = groups.flatMap((one) => {
      const kept = one.hooks?.filter(({ command = "" }) => !OURS.test(command));
      return kept?.length === 0 && one.hooks?.length ? [] : [{ ...one, hooks: kept }];
    });
    if (others.length > 0 || groups.length === 0) hooks[event] = others;
  }
  for (const [event, groups] of Object.entries(ours)) hooks[event] = [...(hooks[event] ?? []), ...groups];

  const [, mark = "", body = ""] = /^(\ufeff?)(.*)$/s.exec(text) ?? [];
  const source = body.trim() ? body : "{}\n";
  const indent = /^[ \t]+(?=")/m.exec(source)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
  const value = Object.keys(hooks).length > 0 ? hooks : undefined;
  return mark + applyEdits(source, modify(source, ["hooks"], value, { formattingOptions }));
}
