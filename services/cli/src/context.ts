import { allProjections, type Backend, openBackend, Reports } from "@afterloop/client/internal";
import { loadSettings, type Settings } from "@afterloop/config";
import type { Projection } from "@afterloop/projection";
import { freshen } from "./fold.js";
import { UsageError } from "./usage.js";

/** A process that exits cannot finish a fold in the background, so it waits longer than the SDK does. */
export const FOLD_BUDGET_MS = 2000;

/** The flags that every command takes. */
export interface Globals {
  project?: string;
  data?: string;
  config?: string;
  json?: boolean;
  now?: number;
}

export function settingsFor({ project, data, config }: Globals): Settings {
  return loadSettings({ flags: { project, data, config } });
}

export async function withBackend<Result>(
  settings: Settings,
  work: (backend: Backend) => Promise<Result>,
): Promise<Result> {
  const backend = await openBackend(settings);
  try {
    return await work(backend);
  } finally {
    await backend.close();
  }
}

export function withReports<Result>(
  options: Globals,
  work: (reports: Reports, backend: Backend) => Promise<Result>,
): Promise<Result> {
  return withBackend(settingsFor(options), async (backend) => {
    await freshen(backend);
    return work(new Reports(backend, backend.settings.project, options.now), backend);
  });
}

/** The projections that `--only` names, or all of them. */
export function chooseProjections(settings: Settings, only: string[] = []): Projection[] {
  const projections = allProjections(settings);
  const names = projections.map(({ name }) => name);
  const unknown = only.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`no projection is named "${unknown}"; choose from ${names.join(", ")}`);
  return only.length === 0 ? projections : projections.filter(({ name }) => only.includes(name));
}
