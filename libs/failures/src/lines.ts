import { TASK_PREFIX } from "./phrases.js";

const LINE_LENGTH = 300;
/** Of the start of an output, and of its end. */
const SCANNED_LENGTH = 100_000;
const COLOUR = new RegExp(`${String.fromCharCode(27)}\\[[\\d;?]*[a-zA-Z]`, "g");

/** The lines of a program's output, without colours or blank ones. They are not scrubbed. */
export function linesOf(output: string): string[] {
  return splitLines(scanned(output));
}

/** The same, without what a task runner has put before each. */
export function untaskedLinesOf(output: string): string[] {
  return linesOf(output).map((line) => line.replace(TASK_PREFIX, ""));
}

export function scanned(output: string): string {
  const isLong = output.length > 2 * SCANNED_LENGTH;
  // The line that is cut at the join could be the second half of a secret.
  const text = isLong
    ? `${output.slice(0, SCANNED_LENGTH)}\n${output.slice(-SCANNED_LENGTH).replace(/^.*/, "")}`
    : output;
  return text.replace(COLOUR, "").replace(/<\/?tool_use_error>/g, "");
}

export function splitLines(text: string): string[] {
  return text
    .split(/[\r\n\b]+/)
    .map((line) => line.trim().slice(0, LINE_LENGTH))
    .filter(Boolean);
}
