// A step's name and its log can be a stranger's, so a sentence takes only a few plain words from either.
import { CAUSES, type Cause, workOf } from "@afterloop/failures";
import { FORMAT_CHECK, headOf, isPlain, STATIC_CHECK, UNSAFE_WORD } from "@afterloop/shell";
import { mayPropose, withoutHomes } from "../sentences.js";
import type { Summary } from "../summary.js";
import type { Failure } from "./run.js";

const MAX_COMMAND_WORDS = 6;
const MAX_NAME_WORDS = 4;
/** Of the known causes, these are in the change. The others are in the runner or the workflow. */
const IN_THE_CHANGE = ["stale_lockfile"];

const stepOf = ({ job }: Failure): string => job.reason ?? job.stage;
const isStatic = (text: string): boolean => STATIC_CHECK.test(text) || FORMAT_CHECK.test(text);

/** The same for the failures of one mistake. A check is known by its step, so that it is one with or without a log. */
export function causeOf(failure: Failure): string {
  const { kind = "check", subject = "", command = "" } = failure.log ?? {};
  const step = stepOf(failure).toLowerCase();
  if (IN_THE_CHANGE.includes(kind)) return kind;
  const isCheck = kind === "check" || (kind === "error" && isStatic(`${step} ${command}`));
  return isCheck ? step : `${step}\n${kind}\n${subject}`;
}

export function wordingOf(
  failures: Failure[],
): Pick<Summary, "title" | "is_work" | "advice" | "quotes_error"> {
  const latest = failures.findLast(({ log }) => log) ?? (failures.at(-1) as Failure);
  const { kind = "check", subject = "" } = latest.log ?? {};
  const step = stepOf(latest);
  const title = (what: string): string => withoutHomes(`CI's step "${step.slice(0, 80)}" ${what}`);
  if (IN_THE_CHANGE.includes(kind)) {
    const cause = CAUSES[kind as keyof typeof CAUSES] as Cause;
    return { title: `${cause.title}, in CI`, is_work: false, advice: cause.advice };
  }
  if (causeOf(latest) !== step.toLowerCase()) {
    const what =
      kind === "work" ? subject : `fails with: ${latest.log?.error?.split("\n")[0]?.slice(0, 120)}`;
    return { title: title(what), is_work: kind === "work" };
  }
  // A step with no name of its own is called after its command.
  const script = latest.log?.command ?? /^Run ([a-z.]\S* .*)/.exec(step)?.[1];
  const command = checkIn(script ?? "", isStatic(step));
  if (!command && !isStatic(step)) return { title: title("finds faults"), is_work: true };

  const unformatted = failures.filter(({ log }) => log?.isUnformatted).length;
  const isFormatting =
    2 * unformatted > failures.length ||
    (!STATIC_CHECK.test(`${step} ${command}`) && FORMAT_CHECK.test(`${step} ${command}`));
  const check = command ? `\`${command}\`` : `the check that CI calls "${step}"`;
  const advice = isFormatting
    ? `Run the project's formatter and then ${check} before you push: CI fails on unformatted code.`
    : `Run ${check} before you push, and mend what it reports: CI keeps failing on it.`;
  const isSayable = mayPropose(advice) && (command || /^[\w ,.:()/&+-]{1,80}$/.test(step));
  const words = (command ?? step).match(/[a-z\d]+/gi) ?? [];
  return {
    title: title(
      isFormatting ? "fails on what a formatter mends" : "fails on what can be checked before a push",
    ),
    is_work: false,
    advice: isSayable ? advice : undefined,
    quotes_error: (isSayable && words.length > (command ? MAX_COMMAND_WORDS : MAX_NAME_WORDS)) || undefined,
  };
}

/** The script's one check, or with `isNamedSo` its one command. */
function checkIn(script: string, isNamedSo: boolean): string | undefined {
  const all = workOf(script, "Bash").map(({ words }) => words);
  const checks = all.filter((words) => isStatic(headOf(words).join(" ")));
  const [words, other] = checks[0] || !isNamedSo ? checks : all;
  if (!words || other) return undefined;
  const kept = words.length <= MAX_COMMAND_WORDS && words.every(isPlain) ? words : headOf(words);
  return kept.every((word) => isPlain(word) && !UNSAFE_WORD.test(word)) ? kept.join(" ") : undefined;
}
