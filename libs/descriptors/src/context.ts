import type { EventInput } from "@afterloop/events";
import type { FindingsFile } from "./findings.js";

/** The features' sections of afterloop.yaml by name, each as its schema left it. */
export type Sections = Record<string, unknown>;

/** All that an operation or a page can reach: one project, with the caller's rights. */
export interface Context<Settings = Sections> {
  readonly project: string;
  /** The clock to read by, in epoch milliseconds. */
  readonly now: number;
  /** With this project's overrides. */
  readonly settings: Settings;
  /** The name of the user or token. */
  readonly caller: string;
  /**
   * Undefined if the project has no such view. Rejects if the store is away or `parse` throws, except in
   * an operation `forAgents`: there it keeps to the read deadline, and falls back on the last good value.
   */
  view<View>(name: string, parse?: (json: string) => View): Promise<View | undefined>;
  /** The project's findings.json, with what every feature adds to it. */
  findings(): Promise<FindingsFile>;
  /** Resolves once the event is durable. Rejects unless the operation's scope is `publish` or `decide`. */
  publish(event: EventInput): Promise<void>;
  /** Publishes after the caller has its answer, if the caller may publish. A failure is one warning. */
  journal(event: EventInput): void;
}
