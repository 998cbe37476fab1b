import { digest, scrub } from "@afterloop/events";
import { isTelling } from "@afterloop/failures";
import type { Fields } from "./fields.js";

const EXCERPT_LENGTH = 600;
const LINE_LENGTH = 300;
const SCANNED_LENGTH = 200_000;
/** A model's own call ids are longer than this, and stay the same when a session is resumed or forked. */
const UNIQUE_ID_LENGTH = 20;
const COLOUR = new RegExp(`${String.fromCharCode(27)}\\[[\\d;?]*[a-zA-Z]`, "g");

export interface ToolCall {
  session: string;
  id: string;
  tool: string;
  command?: string;
  harness?: string;
  model?: string;
  /** Relative to the repository. */
  cwd?: string;
  duration_ms?: number;
}

/** A hook and an import both build a call's event here, so that it has one id and counts once. */
export function toolEvent(call: ToolCall, failure?: { exitCode?: number; output: string }): Fields {
  const { id: _id, ...fields } = call;
  const { session, command } = call;
  const id = `call-${digest(call.id.length >= UNIQUE_ID_LENGTH ? call.id : `${session}\n${call.id}`, 24)}`;
  if (!failure) return { type: "tool.succeeded", id, ...fields };
  // Past its first line, the error of a tool that reads or edits files quotes them.
  const error = excerptOf(failure.output, command === undefined ? 1 : 3);
  return { type: "tool.failed", id, ...fields, exit_code: failure.exitCode, error };
}

/** The lines that say what went wrong, wherever they are; failing that, the first and last few. */
function excerptOf(output: string, count: number): string {
  const lines = scrub(
    output
      .slice(0, SCANNED_LENGTH)
      .replace(COLOUR, "")
      .replace(/<\/?tool_use_error>/g, ""),
  )
    .split(/[\r\n]+/)
    .map((line) => line.trim().slice(0, LINE_LENGTH))
    .filter(Boolean);
  if (count === 1) return lines[0] ?? "";
  const telling = lines.filter(isTelling);
  const from = telling.length > 0 ? telling : lines;
  return [...new Set([...from.slice(0, count), ...from.slice(-count)])].join("\n").slice(0, EXCERPT_LENGTH);
}
