import { type Backend, openBackend } from "@afterloop/client/internal";
import { loadSettings, type Settings } from "@afterloop/config";
import type { Projection } from "@afterloop/projection";
import { allProjections } from "@afterloop/projector";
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

/** The projections that `--only` names, or all of them. */
export function chooseProjections(settings: Settings, only: string[] = []): Projection[] {
  const projections = allProjections(settings);
  const names = projections.map(({ name }) => name);
  const unknown = only.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`no projection is named "${unknown}"; choose from ${names.join(", ")}`);
  return only.length === 0 ? projections : projections.filter(({ name }) => only.includes(name));
}
