// Advice that a form of command never works goes stale once that form does.
import { type Fix, workOf } from "@afterloop/failures";
import { type Key, key, type State } from "@afterloop/projection";
import { headOf, programOf } from "@afterloop/shell";
import type { ToolEvent } from "./episodes.js";
import { type Group, groupKey } from "./groups.js";

const MAX_FORMS = 200;
const SESSIONS_KEPT = 5;
const SESSIONS_TO_BE_STALE = 2;

/** The leading words of a command that fails, and the flag that makes it. */
type Form = [program: string, group: string, head: string[], flag?: string];

const FORMS: Key<Form[]> = key("forms");

/** Has successes of the group's failing form counted, if it has one. */
export function watch(state: State, { id, kind, subject = "", heads }: Group, fix?: Fix): void {
  const head = heads[0]?.[0].split(" ") ?? [];
  const named: Partial<Record<Group["kind"], [string[], string?]>> = {
    command_not_found: [[subject]],
    unknown_subcommand: [[head[0] ?? "", subject]],
    unknown_option: [head, subject],
    missing_script: [head],
  };
  const replaced: [string[], string?] | undefined =
    fix?.from === undefined ? undefined : fix.how === "replace" ? [fix.from.split(" ")] : [head, fix.from];
  const [words, flag] = named[kind] ?? replaced ?? [];
  const forms = state.get(FORMS) ?? [];
  if (!words || forms.some((form) => form[1] === id)) return;
  const program = words[0] as string;
  const form: Form = flag ? [program, id, words, flag] : [program, id, words];
  state.set(FORMS, [...forms, form].slice(-MAX_FORMS));
}

/** Gives whether a group has changed. */
export function noteSuccess(state: State, { command, tool, session, time }: ToolEvent): boolean {
  const forms = command && state.get(FORMS)?.filter(([program]) => command.includes(program));
  if (!command || !forms || forms.length === 0) return false;
  const proven = workOf(command, tool).filter((one) => one.proven && programOf(one.words[0] ?? "").isOnPath);
  const hits = forms.filter(([, , head, flag]) =>
    proven.some(
      ({ words }) =>
        (!flag || words.includes(flag)) &&
        [words, headOf(words)].some((own) => head.every((word, at) => own[at] === word)),
    ),
  );
  for (const [, id] of hits) {
    const group = state.get(groupKey(id));
    if (!group) continue;
    const { count = 0, latest = [] } = group.worked ?? {};
    const own: [string, number] = [
      session,
      Math.max(time, latest.find(([one]) => one === session)?.[1] ?? 0),
    ];
    const all = [...latest.filter(([one]) => one !== session), own].sort((a, b) => b[1] - a[1]);
    group.worked = { count: count + 1, latest: all.slice(0, SESSIONS_KEPT) };
    state.set(groupKey(id), group);
  }
  return hits.length > 0;
}

/** It has worked in sessions that never saw it fail, and since it last did. */
export function isStale({ worked, visits }: Group, lastFailure: number): boolean {
  const since = worked?.latest.filter(
    ([session, time]) => time > lastFailure && !visits.some((visit) => visit.session === session),
  );
  return (since?.length ?? 0) >= SESSIONS_TO_BE_STALE;
}
