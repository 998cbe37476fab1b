import { memoized } from "@afterloop/events";
import { isPowerShell } from "./powershell.js";
import { segmentsOf } from "./segments.js";
import { FILTER, SCENERY } from "./vocabulary.js";

/** One simple command of a line. */
export interface Command {
  words: string[];
  /** Whether the whole line succeeding proves that this command did. */
  proven: boolean;
  /** Whether it only sets the scene or trims the output. */
  isDecoration: boolean;
}

export function textsOf({ words }: { words: { text: string }[] }): string[] {
  return words.map(({ text }) => text);
}

/** Remembers what `read` makes of a line, apart for each kind of shell. */
export function memoizedByShell<Result extends object>(
  read: (line: string, tool?: string) => Result,
): (line: string, tool: string | undefined) => Result {
  const posix = memoized((line) => read(line));
  const powerShell = memoized((line) => read(line, "PowerShell"));
  return (line, tool) => (isPowerShell(tool) ? powerShell : posix)(line);
}

/** None if the line cannot be parsed. A line is compared with each failure near it, so it is read once. */
export const commandsOf = memoizedByShell((line, tool): Command[] =>
  (segmentsOf(line, tool)?.segments ?? []).map((segment) => {
    const words = textsOf(segment);
    const program = words[0] ?? "";
    const isDecoration = SCENERY.test(program) || (segment.piped && FILTER.test(program));
    return { words, proven: segment.proven, isDecoration };
  }),
);
