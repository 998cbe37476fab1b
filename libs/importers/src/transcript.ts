import type { Fields } from "./fields.js";
import type { ToolCall } from "./tool-calls.js";

/** Calls that never got a result are forgotten past this many. */
const MAX_OPEN_CALLS = 1000;

/** Where a session ran. */
export interface Origin {
  cwd?: string;
  remote?: string;
}

/** What the readers of harnesses' transcripts share: calls that wait for their results. */
export abstract class Transcript {
  origin: Origin | undefined;
  shellCalls = 0;
  readonly #open = new Map<string, ToolCall>();

  /** The tool events that this line completes, without their time. An unknown line completes none. */
  abstract read(line: Fields): Fields[];

  protected remember(key: string, call: ToolCall): void {
    this.#open.set(key, call);
    if (this.#open.size > MAX_OPEN_CALLS) this.#open.delete(this.#open.keys().next().value as string);
  }

  protected take(key: unknown): ToolCall | undefined {
    const call = this.#open.get(String(key));
    this.#open.delete(String(key));
    return call;
  }
}
