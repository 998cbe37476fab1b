import type { Context, Operation } from "@afterloop/descriptors";
import type { Caller } from "./access.js";
import type { LocalApp } from "./local/app.js";
import type { OwnSections } from "./settings/settings.js";

/** What the application's own operations get. */
export interface AppContext extends Context<OwnSections> {
  readonly app: LocalApp;
  readonly rights: Caller;
  /** Whether the caller said which project they mean. */
  readonly isProjectNamed: boolean;
}

export interface AppOperation<Input = unknown, Output = unknown> extends Operation<Input, Output> {
  /** Unless a project is named, the scope alone admits a caller, and `run` keeps to their projects. */
  spansProjects?: boolean;
  /** Over HTTP, the whole body is this field. */
  bodyField?: string;
}

export function defineAppOperation<Input, Output>(
  operation: Omit<AppOperation<Input, Output>, "run"> & {
    run(input: Input, context: AppContext): Promise<Output>;
  },
): AppOperation<Input, Output> {
  return operation as unknown as AppOperation<Input, Output>;
}
