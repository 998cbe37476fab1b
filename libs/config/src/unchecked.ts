// Reads a few settings without their schemas, which take longer to load than the gate may run.
import { existsSync } from "node:fs";
import { messageOf } from "@afterloop/events";
import { mergeLayers } from "./layers.js";
import { locate, projectOfRemote } from "./locate.js";
import { layersFor } from "./project-layers.js";
import { DEFAULTS, gather, type Sources, untrustedWarnings } from "./sources.js";
import { type RedisSection, redisSettings, type StreamingSettings } from "./streaming.js";
import { userFolder } from "./trust.js";

export interface GateSettings {
  project: string;
  data: string;
  namespace: string;
  readDeadlineMs: number;
  url?: string;
  isUrlWithheld: boolean;
  token?: string;
  userFolder: string;
  redis?: StreamingSettings["redis"];
  /** These are as they were written: `kafka.brokers`, `redirects.rewrite`, `lessons` and `mistakes`. */
  brokers: unknown;
  rewrite: unknown;
  lessons: unknown;
  mistakes: unknown;
  warnings: string[];
}

interface Values {
  project?: string;
  data?: string;
  namespace?: string;
  read_deadline_ms?: number;
  url?: string;
  token?: string;
  redis?: RedisSection;
  kafka?: { brokers?: unknown };
  redirects?: { rewrite?: unknown };
  lessons?: unknown;
  mistakes?: unknown;
}

/** For valid settings, these are what `readSettings` gives. A file that cannot be read costs only what it held. */
export function gateSettings(sources: Sources): GateSettings {
  const warnings: string[] = [];
  const gathered = gather(sources, (error) => warnings.push(messageOf(error)));
  const values: Values = mergeLayers(gathered.layers);
  const place = gathered.place(values);
  const { redirects, lessons, mistakes }: Values = mergeLayers(layersFor(gathered.layers, place.project));
  return {
    ...place,
    namespace: values.namespace ?? DEFAULTS.namespace,
    readDeadlineMs: values.read_deadline_ms ?? DEFAULTS.readDeadlineMs,
    url: values.url,
    isUrlWithheld: gathered.isUrlWithheld,
    token: values.token,
    userFolder: userFolder(sources.env ?? process.env),
    redis: values.redis?.url ? redisSettings(values.redis, gathered.pathOf) : undefined,
    brokers: values.kafka?.brokers,
    rewrite: redirects?.rewrite,
    lessons,
    mistakes,
    warnings: [...warnings, ...untrustedWarnings(gathered)],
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
export function repositoryOf(folder: string | undefined): string | undefined {
  if (folder === undefined || existsSync(folder)) return folder;
  return (
    /^.*\/conductor\/workspaces\/[^/]+|^.*?(?=\/\.(claude\/)?worktrees\/)/.exec(folder)?.[0] ??
    siblingRepository(folder) ??
    folder
  );
}

/** `shop` for `shop-fix-1` or `shop.worktrees/fix`, if that is a repository beside it. The longest name counts. */
function siblingRepository(folder: string): string | undefined {
  const ends = [...folder.matchAll(/(?<=[^/])[-_.]/g)].map(({ index }) => index).reverse();
  const isGone = (end: number): boolean =>
    /^.worktrees\//.test(folder.slice(end)) ||
    !existsSync(folder.slice(0, end) + folder.slice(end).split("/")[0]);
  const end = ends.find((one) => existsSync(`${folder.slice(0, one)}/.git`) && isGone(one));
  return end === undefined ? undefined : folder.slice(0, end);
}
