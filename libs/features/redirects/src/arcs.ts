import { CUT_MARK, type Event } from "@afterloop/events";
import { isInterrupt, signatureOf } from "@afterloop/failures";
import { type Command, commandsOf, isPowerShell } from "@afterloop/shell";
import { explains } from "./blame.js";
import { type Edit, editBetween, idOf, same, unwrapped } from "./edits.js";
import { respelled } from "./spellings.js";

/** A longer command, such as a commit with its message, is never repeated with one edit. */
const MAX_COMMAND_LENGTH = 500;
const EDITS_FILES = /edit|write|patch/i;

export type ToolEvent = Event<"tool.failed" | "tool.succeeded">;

/** One tool call of a session. Only a shell call that ran to its end has a command. */
export interface Call {
  time: number;
  command?: string;
  /** Only where the shell is not a POSIX one. */
  tool?: string;
  failure?: { error: string; exitCode: number; fixes: string[]; mistake: string };
  editsFiles?: true;
}

export interface Arc {
  edit: Edit;
  before: string[];
  after: string[];
  time: number;
  mistake: string;
}

/** The command of a shell call that ran to its end, if the log holds all of it. */
export function finishedCommand(event: ToolEvent): string | undefined {
  const ended = event.type === "tool.succeeded" || (event.exit_code && !isInterrupt(event));
  return ended && !event.command?.endsWith(CUT_MARK) ? event.command : undefined;
}

export function callOf(event: ToolEvent): Call {
  const { time } = event;
  const command = finishedCommand(event);
  if (event.type === "tool.succeeded" && EDITS_FILES.test(event.tool)) return { time, editsFiles: true };
  if (command === undefined || command.length > MAX_COMMAND_LENGTH) return { time };
  const call = isPowerShell(event.tool) ? { time, command, tool: event.tool } : { time, command };
  if (event.type === "tool.succeeded") return call;
  const error = event.error?.slice(0, 500) ?? "";
  return {
    ...call,
    failure: { error, exitCode: event.exit_code ?? 0, fixes: [], mistake: signatureOf(event).id },
  };
}

/** The arcs that the session's newest arrival completes. Each failure counts once for an edit. */
export function arcsThrough(call: Call, calls: Call[], within: number): Arc[] {
  if (call.command === undefined || !calls.some(({ failure }) => failure)) return [];
  // Calls of one millisecond stay in the order that they arrived in, since their ids say nothing.
  const isInOrder = calls.every((one, index) => index === 0 || (calls[index - 1] as Call).time <= one.time);
  const ordered = isInOrder ? calls : calls.toSorted((a, b) => a.time - b.time);
  const at = ordered.lastIndexOf(call);
  const reach = Math.min(within, call.failure ? ordered.length - 1 - at : at);
  const arcs: Arc[] = [];
  for (let distance = 1; distance <= reach; distance++) {
    const first = call.failure ? at : at - distance;
    const last = first + distance;
    const failed = ordered[first] as Call;
    const fix = ordered[last] as Call;
    if (!failed.failure || fix.command === undefined || fix.failure) continue;
    const arc = arcBetween(failed as Required<Call>, fix as Required<Call>);
    if (!arc || failed.failure.fixes.includes(idOf(arc.edit))) continue;
    if (
      !explains(
        arc.edit,
        failed.failure,
        ordered.slice(first, last).some(({ editsFiles }) => editsFiles),
      )
    )
      continue;
    failed.failure.fixes.push(idOf(arc.edit));
    arcs.push(arc);
  }
  return arcs;
}

function changed(from: Command[], to: Command[]): Command[] {
  return from.filter((one) => !one.isDecoration && !to.some((other) => same(one.words, other.words)));
}

function arcBetween({ command, tool, failure, time }: Required<Call>, fix: Required<Call>): Arc | undefined {
  const failed = commandsOf(command, tool);
  const fixed = commandsOf(fix.command, fix.tool);
  const suspects = changed(failed, fixed);
  const replacements = changed(fixed, failed);
  const isOnlyChange = suspects.length === 1 && replacements.length === 1 && failed.length === fixed.length;

  const arcs: Arc[] = [];
  for (const suspect of suspects) {
    for (const replacement of replacements) {
      // A hidden exit code proves nothing, unless it was hidden just as well when the line failed.
      if (!replacement.proven && !(isOnlyChange && !suspect.proven)) continue;
      const [before, after] = respelled(...unwrapped(suspect.words, replacement.words));
      // One shared operand is no sign that two programs do one job.
      const edit = editBetween(before, after, failure.exitCode === 127 && before.length > 2);
      if (edit) arcs.push({ edit, before: [...before], after: [...after], time, mistake: failure.mistake });
    }
  }
  // Of several commands that were not run again, any may have been the one that failed.
  const blamed = arcs.filter(
    ({ edit }) => suspects.length === 1 || failure.error.includes(edit.flag ?? edit.match[0] ?? ""),
  );
  return blamed.length === 1 ? blamed[0] : undefined;
}
