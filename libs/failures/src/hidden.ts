import { layersOf, type Segment, segmentsOf } from "@afterloop/shell";
import {
  ERROR_LINE,
  FAILING_SUMMARY,
  PASSING_SUMMARY,
  PROGRAM_COMPLAINT,
  SHELL_COMPLAINT,
  SHOWS_TEXT,
} from "./phrases.js";

/**
 * The line in which the shell or a program plainly says that it failed, though the exit code does not: it is
 * 0 and a pipe or a later command may have hidden another, or it is unknown. Text that is only shown does not count.
 */
export function hiddenFailureIn(
  command: string,
  lines: readonly string[],
  exitCode: 0 | undefined,
): string | undefined {
  const segments = segmentsOf(command)?.segments;
  const suspects = segments?.filter(({ proven }) => !proven || exitCode === undefined);
  if (suspects?.length === 0) return undefined;
  const programs = new Set(suspects?.flatMap(spellingsOf).map((words) => words.split(" ", 1)[0]));
  const showsText =
    segments?.some((one) => !one.piped && spellingsOf(one).some((words) => SHOWS_TEXT.test(words))) ?? true;

  const isComplaint = (line: string): boolean => {
    const subject = SHELL_COMPLAINT.exec(line)?.slice(1).find(Boolean);
    // A script that the command runs may lack a program too, but shown text can only be told by its subject.
    if (subject !== undefined) return command.includes(subject) || !showsText;
    const [, program, rest = ""] = /^(?:\S*\/)?([\w.-]+): (.*)/.exec(line) ?? [];
    return programs.has(program) && PROGRAM_COMPLAINT.test(rest);
  };
  const complaint = lines.find(isComplaint);
  if (complaint !== undefined || showsText) return complaint;
  const summary = lines.find((line) => FAILING_SUMMARY.test(line));
  if (summary !== undefined || lines.some((line) => PASSING_SUMMARY.test(line))) return summary;
  return lines.find((line) => ERROR_LINE.test(line));
}

/** The command, and each that it wraps. One that has an unknown wrapper in front is still itself. */
function spellingsOf({ words }: Segment): string[] {
  const layers = [...layersOf(words), words.slice(1)];
  return layers.map((layer) =>
    layer
      .slice(0, 6)
      .map(({ text }) => text)
      .join(" ")
      .replace(/^\S*\//, ""),
  );
}
