// Reads a few settings without their schemas, which take longer to load than the gate may run.
import { existsSync } from "node:fs";
import type { RewriteEntry } from "@afterloop/redirects";
import { mergeLayers } from "./layers.js";
import { locate, projectOfRemote } from "./locate.js";
import { DEFAULTS, gather, type Sources } from "./sources.js";
import { redisSettings, type StreamingSettings } from "./streaming.js";

export interface GateSettings {
  project: string;
  data: string;
  namespace: string;
  readDeadlineMs: number;
  redis?: StreamingSettings["redis"];
  rewrite: RewriteEntry[];
}

interface Values {
  project?: string;
  data?: string;
  namespace?: string;
  read_deadline_ms?: number;
  redis?: { url?: string; sentinel?: { name: string; hosts: string | string[] } };
  redirects?: { rewrite?: RewriteEntry[] };
}

/** For valid settings, these are what `loadSettings` gives. Invalid ones are for the other hooks to report. */
export function gateSettings(sources: Sources): GateSettings {
  const { layers, place } = gather(sources);
  const values: Values = mergeLayers(layers);
  return {
    ...place(values),
    namespace: values.namespace ?? DEFAULTS.namespace,
    readDeadlineMs: values.read_deadline_ms ?? DEFAULTS.readDeadlineMs,
    redis: values.redis?.url ? redisSettings(values.redis.url, values.redis.sentinel) : undefined,
    rewrite: values.redirects?.rewrite ?? [],
  };
}

/** The project of a session that ran in this folder, perhaps on another machine: the one that its hooks would use. */
export function projectAt({ cwd, remote = "" }: { cwd?: string; remote?: string }): string | undefined {
  const folder = repositoryOf(cwd?.replaceAll("\\", "/").replace(/^[a-z]:/i, ""));
  if (!folder?.startsWith("/")) return projectOfRemote(remote);
  try {
    const { project }: Values = mergeLayers(gather({ cwd: folder, env: {} }).layers);
    return project ?? projectOfRemote(remote) ?? locate(folder).project;
  } catch {
    return projectOfRemote(remote);
  }
}

/** Agents work in worktrees that are soon deleted. The usual layouts still say whose they were. */
function repositoryOf(folder: string | undefined): string | undefined {
  if (folder === undefined || existsSync(folder)) return folder;
  return /^.*\/conductor\/workspaces\/[^/]+|^.*?(?=\/\.(claude\/)?worktrees\/)/.exec(folder)?.[0] ?? folder;
}
