import { memoized } from "@afterloop/events";

/** Raise it when the same failure would be judged otherwise: projections that judge failures are then rebuilt. */
export const ERROR_CLASSES_VERSION = 1;

interface Failure {
  exit_code?: number;
  error?: string;
}

/** Each class, and the line of output that shows it. The first that matches wins. */
const CLASSES: [id: string, line: RegExp][] = [
  ["edit_before_read", /File has not been read yet/],
  ["stale_edit", /File has been (unexpectedly )?modified/],
  [
    "edit_no_match",
    /String to replace not found|^apply_patch verification failed: Failed to find|Found \d+ matches of the string to replace/m,
  ],
  ["file_too_large", /^File content \(.{1,30}\) exceeds maximum/m],
  ["unmatched_glob", /^\S{1,40} no matches found: /m],
  ["unknown_field", /^Unknown JSON field/m],
  ["command_not_found", /^(\S{1,80} ){0,5}command not found|^\S{0,40}sh: (\d+: )?\S{1,80}: not found$/m],
  [
    "unknown_subcommand",
    /^(\S{1,40} ){0,3}((unrecognized|unknown|no such) (sub)?command|(missing script|script not found))|^git: '.{1,80}' is not a git command/im,
  ],
  [
    "unknown_option",
    /^(\S{1,40} ){0,3}((unknown|unrecognized|invalid|illegal|no such) (shorthand )?(option|flag|switch|argument)|unexpected argument)/im,
  ],
  [
    "missing_path",
    /^\S{1,80}: .{0,300}No such file or directory|^(<tool_use_error>)?(File|Path) does not exist/im,
  ],
];

/** Killed, timed out or interrupted, by the shell's convention. */
const INTERRUPT_CODES = [124, 130, 137, 143];
const STOPPED =
  /^(<tool_use_error>)?(Sibling tool call errored|Cancelled|\[Request interrupted|Interrupted|The user doesn't want|User rejected|Permission (to use|for this)|Afterloop rule |.{0,40}hook (error|blocked))/im;
const VERDICT =
  /\b[1-9]\d{0,5} (fail(ed|ing|ures?)?|errors?|problems?)\b|^(FAIL|FAILED|not ok|\(fail\)|--- FAIL)\s|AssertionError|test result: FAILED/m;

/** Three projections ask about each failure. */
const readError = memoized((error) => ({
  isStopped: STOPPED.test(error),
  isVerdict: isVerdict(error),
  kind: CLASSES.find(([, line]) => line.test(error))?.[0],
}));

/** A refusal, a cancellation or an interrupt: the call never had its say. */
export function isInterrupt({ exit_code = 0, error = "" }: Failure): boolean {
  return exit_code < 0 || INTERRUPT_CODES.includes(exit_code) || readError(error).isStopped;
}

/** Whether tests or a linter ran and found fault. Their output may quote any error at all. */
export function isVerdict(error: string): boolean {
  return VERDICT.test(error);
}

/** The kind of mistake that a failed call shows, if it shows one. */
export function errorClassOf(failure: Failure): string | undefined {
  const { exit_code, error = "" } = failure;
  const { isVerdict, kind } = readError(error);
  if (isVerdict || isInterrupt(failure)) return undefined;
  return kind ?? (exit_code === 127 ? "command_not_found" : undefined);
}

/** Whether a line of output would decide a class, and so belongs in an excerpt. */
export function decidesClass(line: string): boolean {
  return isVerdict(line) || CLASSES.some(([, pattern]) => pattern.test(line));
}
