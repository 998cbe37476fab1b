import { type Pattern, spliceFor } from "@afterloop/advice";
import { DAY_MS } from "@afterloop/events";
import { type Key, key, type ReadableState, type State } from "@afterloop/projection";
import {
  commandsOf,
  isPlain,
  layersOf,
  memoizedByShell,
  programOf,
  subcommandIndex,
  textsOf,
} from "@afterloop/shell";
import { bare } from "./spellings.js";

/** The most leading words that a learned rule can match on. */
export const MAX_MATCH = 5;
const MAX_FORMS = 300;
const MAX_FLAGS = 20;
/** Long, since it is what keeps a rule from blocking a command that has worked. */
const PROGRAM_LIFETIME_MS = 365 * DAY_MS;

export interface Backtest {
  failures_stopped: number;
  successes_blocked: number;
}

/** How each form of one program has fared, least recently used first. */
type History = [form: string, failures: number, successes: number][];

const historyKey = (program: string): Key<History> => key("history", programOf(program).name);

/** All of a command that a rule could match on: its program, global options, leading plain words, and flags. */
function formOf(words: string[]): string {
  const { path } = programOf(words[0] ?? "");
  const at = subcommandIndex(words) ?? 1;
  const head = [
    isPlain(path) ? path : `…/${programOf(path).name}`,
    ...words.slice(1, Math.min(at, MAX_FLAGS)).map((word) => (isPlain(word) ? word : elided(word))),
  ];
  const rest = words.slice(at);
  const end = rest.findIndex((word, index) => index === MAX_MATCH - 1 || !isPlain(word));
  if (end === -1) return [...head, ...rest].join(" ");
  const flags = rest
    .slice(end)
    .map((word) => word.replace(/=.*/s, ""))
    .filter((word) => word.startsWith("-") && isPlain(word));
  return [...head, ...rest.slice(0, end), "…", ...flags.slice(0, MAX_FLAGS)].join(" ");
}

/** Enough of an option or its value to tell which it is. */
function elided(word: string): string {
  return `${/^[\w+=-]{0,40}/.exec(word.replace(/["']/g, ""))?.[0]}…`;
}

/** Each command that the line's exit code speaks for. */
const provenForms = memoizedByShell((line, tool) =>
  commandsOf(line, tool)
    .filter(({ proven, isDecoration }) => proven && !isDecoration)
    .flatMap(({ words }) => layersOf(words.map((text) => ({ text }))))
    .map((layer) => textsOf({ words: layer }))
    .filter(([program = ""]) => isPlain(programOf(program).name))
    .map((words) => ({ slot: historyKey(words[0] as string), form: formOf(words) })),
);

export function recordOutcome(state: State, line: string, tool: string, failed: boolean): void {
  for (const { slot, form } of provenForms(line, tool)) {
    const history = state.get(slot) ?? [];
    const at = history.findLastIndex((known) => known[0] === form);
    const [entry = [form, 0, 0]] = at === -1 ? [] : history.splice(at, 1);
    entry[failed ? 1 : 2]++;
    if (history.push(entry) > MAX_FORMS) history.shift();
    state.set(slot, history, PROGRAM_LIFETIME_MS);
  }
}

export function backtest(state: ReadableState, pattern: Pattern): Backtest {
  const result = { failures_stopped: 0, successes_blocked: 0 };
  for (const [form, failures, successes] of state.get(historyKey(pattern.match[0] ?? "")) ?? []) {
    if (!spliceFor(pattern, form.split(" "))) continue;
    result.failures_stopped += failures;
    result.successes_blocked += successes;
  }
  return result;
}

export function hasSucceeded(state: ReadableState, words: string[]): boolean {
  const form = formOf(bare(words));
  const history = state.get(historyKey(words[0] ?? "")) ?? [];
  return history.some(([known, , successes]) => successes > 0 && formOf(bare(known.split(" "))) === form);
}
