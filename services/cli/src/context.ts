import { type Backend, openBackend, Reports } from "@afterloop/client/internal";
import { loadSettings, type Settings } from "@afterloop/config";
import type { Projection } from "@afterloop/projection";
import { allProjections } from "@afterloop/projector";
import { tryCatchUp } from "./fold.js";
import { UsageError } from "./usage.js";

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

/** Folds first on the embedded backend, where no server does. */
export function withReports<Result>(
  options: Globals,
  work: (reports: Reports, backend: Backend) => Promise<Result>,
): Promise<Result> {
  return withBackend(settingsFor(options), async (backend) => {
    if (backend.kind === "embedded") await tryCatchUp(backend);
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
