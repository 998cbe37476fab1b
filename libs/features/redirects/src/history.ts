import { DAY_MS, memoized } from "@afterloop/events";
import { type Key, key, type ReadableState, type State } from "@afterloop/projection";
import { layersOf } from "@afterloop/shell";
import { commandsOf, textsOf } from "./commands.js";
import { isPlain, type Pattern, spliceFor } from "./pattern.js";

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

const historyKey = (program: string): Key<History> => key("history", program);

/** All of a command that a rule could match on: its leading plain words, and its flags. */
function formOf(words: string[]): string {
  const end = words.findIndex((word, index) => index === MAX_MATCH || !isPlain(word));
  if (end === -1) return words.join(" ");
  const flags = words
    .slice(end)
    .map((word) => word.replace(/=.*/s, ""))
    .filter((word) => word.startsWith("-") && isPlain(word));
  return [...words.slice(0, end), "…", ...flags.slice(0, MAX_FLAGS)].join(" ");
}

/** Each command that the line's exit code speaks for. */
const provenForms = memoized((line) =>
  commandsOf(line)
    .filter(({ proven, isDecoration }) => proven && !isDecoration)
    .flatMap(({ words }) => layersOf(words.map((text) => ({ text }))))
    .map((layer) => textsOf({ words: layer }))
    .filter(([program = ""]) => isPlain(program))
    .map((words) => ({ slot: historyKey(words[0] as string), form: formOf(words) })),
);

export function recordOutcome(state: State, line: string, failed: boolean): void {
  for (const { slot, form } of provenForms(line)) {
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
  const form = formOf(words);
  return (
    state.get(historyKey(words[0] ?? ""))?.some(([known, , successes]) => known === form && successes > 0) ??
    false
  );
}
