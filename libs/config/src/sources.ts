import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Environment, environmentLayers } from "./environment.js";
import { fileLayer, isSet, type Layer, layerOf, readText, without } from "./layers.js";
import { type Location, locate } from "./locate.js";
import { isTrusted, needingTrust, wasTrusted } from "./trust.js";

export const DEFAULTS = { namespace: "afterloop", readDeadlineMs: 100 };

const FILE_NAME = "afterloop.yaml";

export interface Sources {
  /** `user` marks a hook that is installed in the home folder. */
  flags?: { project?: string; data?: string; config?: string; user?: boolean };
  /** In the shape of afterloop.yaml. */
  overrides?: object;
  env?: Environment;
  cwd?: string;
  /** A hook's `--data` says where its files go, on any backend. Any other selects the embedded one. */
  forHook?: boolean;
  /** Passes over `url`, for a process that works on the log itself. */
  isDirect?: boolean;
}

export interface Gathered {
  /** Weakest first. */
  layers: Layer[];
  /** Where the settings file is, or would be. */
  file: string;
  /** The settings that were left out because the file is not trusted. */
  untrusted: string[];
  /** The file has changed since it was trusted. */
  hasTrustLapsed: boolean;
  /**
   * `url` is then still among the settings, but must be sent nothing. Without it, a team's events would go
   * to a local log after any edit.
   */
  isUrlWithheld: boolean;
  /** A relative path from the file starts at the file; any other at the working directory. */
  pathOf(setting: string, path: string): string;
  /** Fills in the two settings whose defaults come from the repository. */
  place(values: { project?: string; data?: string }): { project: string; data: string };
}

/** Where the settings file is or would be, and whether the user named it. */
export function settingsFileOf(
  { flags = {}, env = process.env, cwd = process.cwd() }: Sources,
  { root }: Location = locate(cwd),
): { file: string; isNamed: boolean } {
  const named = flags.config || env.AFTERLOOP_CONFIG;
  return { file: named ? resolve(cwd, named) : join(root, FILE_NAME), isNamed: Boolean(named) };
}

/** A flag beats an override, which beats the environment, which beats the file. With `onBrokenFile`, it goes on without one. */
export function gather(sources: Sources, onBrokenFile?: (error: unknown) => void): Gathered {
  const { flags = {}, overrides, env = process.env, cwd = process.cwd() } = sources;
  const location = locate(cwd);
  const { file, isNamed } = settingsFileOf(sources, location);
  let read: ReadFile | undefined;
  try {
    if (isNamed) read = { layer: fileLayer(file), untrusted: [] };
    else if (existsSync(file)) read = readFound(file, location, flags.user, env);
  } catch (error) {
    if (!onBrokenFile) throw error;
    onBrokenFile(error);
  }
  const others: Layer[] = [
    ...environmentLayers(env),
    { source: "settings", values: overrides ?? {} },
    { source: "--project", values: { project: flags.project || undefined } },
    { source: "--data", values: { data: flags.data || undefined } },
  ];
  const pathOf = (setting: string, path: string): string => {
    const from = (setting === "plugins" && read?.trustedAt) || file;
    return resolve(layerOf(others, setting.split(".")) ? cwd : dirname(from), path);
  };
  return {
    layers: read ? [read.layer, ...others] : others,
    file,
    untrusted: read?.untrusted ?? [],
    hasTrustLapsed: Boolean(read?.hasLapsed),
    isUrlWithheld: Boolean(read?.hasLapsed && read.untrusted.includes("url") && !layerOf(others, ["url"])),
    pathOf,
    place: ({ project = location.project, data }) => ({
      project: String(project).trim(),
      data: data ? pathOf("data", data) : join(location.home, ".afterloop"),
    }),
  };
}

interface ReadFile {
  layer: Layer;
  untrusted: string[];
  trustedAt?: string;
  hasLapsed?: boolean;
}

/** A worktree's copy of a text that is trusted in the main checkout counts too, and loads that one's plugins. */
function readFound(
  file: string,
  { home }: Location,
  isUserHook: boolean | undefined,
  env: Environment,
): ReadFile {
  const text = readText(file);
  const layer = fileLayer(file, text);
  const guarded = needingTrust(env, isUserHook).filter((path) => isSet(layer.values, path));
  if (guarded.length === 0) return { layer, untrusted: [] };
  const places = [file, join(home, FILE_NAME)];
  const trustedAt = places.find((path) => isTrusted(path, text, env));
  if (trustedAt) return { layer, untrusted: [], trustedAt };
  const hasLapsed = places.some((path) => wasTrusted(path, env));
  const values = guarded.filter((path) => !hasLapsed || path !== "url").reduce(without, layer.values);
  return { layer: { ...layer, values }, untrusted: guarded, hasLapsed };
}

export function untrustedWarnings({ file, untrusted, hasTrustLapsed }: Gathered): string[] {
  if (untrusted.length === 0) return [];
  return [
    `${file} ${hasTrustLapsed ? "has changed since it was trusted" : "is not trusted"}, so these are not used: ${untrusted.join(", ")}. Read it, then run \`afterloop trust\``,
  ];
}
