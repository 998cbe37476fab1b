import { compareText, type Event } from "@afterloop/events";
import { errorClassOf, isInterrupt, signatureOf } from "@afterloop/failures";
import { key, type ReadableState, type State } from "@afterloop/projection";

const MAX_KINDS = 200;
const KINDS_SHOWN = 20;

export interface ToolErrorsView {
  schema_version: 1;
  /** Most frequent first. `source` is the program, or the tool if it is not a shell. */
  errors: { source: string; class: string | null; count: number; last_seen: number; example: string }[];
}

const ERRORS = key<ToolErrorsView["errors"]>("errors");

function byFrequency(errors: ToolErrorsView["errors"]): ToolErrorsView["errors"] {
  return errors.toSorted(
    (a, b) => b.count - a.count || b.last_seen - a.last_seen || compareText(a.source, b.source),
  );
}

/** `line` is the one that tells. An interrupted call has no source, and is not counted. */
export function errorSourceOf(event: Event<"tool.failed">): { source?: string; line?: string } {
  if (isInterrupt(event)) return {};
  const { words, line } = signatureOf(event);
  return { source: words?.[0]?.slice(0, 60) ?? event.tool, line };
}

export function countError(state: State, event: Event<"tool.failed">): void {
  const { source, line } = errorSourceOf(event);
  if (source === undefined) return;
  const kind = errorClassOf(event) ?? null;
  let errors = state.get(ERRORS) ?? [];
  let entry = errors.find((one) => one.source === source && one.class === kind);
  if (!entry) {
    entry = { source, class: kind, count: 0, last_seen: 0, example: "" };
    errors = [...(errors.length < MAX_KINDS ? errors : byFrequency(errors).slice(0, -1)), entry];
  }
  entry.count++;
  if (event.time >= entry.last_seen) {
    entry.last_seen = event.time;
    entry.example = (line ?? event.error?.trim().split("\n").at(-1))?.slice(0, 160) ?? "";
  }
  state.set(ERRORS, errors);
}

export function renderErrors(state: ReadableState): ToolErrorsView | undefined {
  const errors = state.get(ERRORS);
  return errors && { schema_version: 1, errors: byFrequency(errors).slice(0, KINDS_SHOWN) };
}
