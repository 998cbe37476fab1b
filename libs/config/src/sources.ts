import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Environment, environmentLayers } from "./environment.js";
import { fileLayer, type Layer, layerOf } from "./layers.js";
import { locate } from "./locate.js";

export const DEFAULTS = { namespace: "afterloop", readDeadlineMs: 100 };

export interface Sources {
  flags?: { project?: string; data?: string; config?: string };
  /** In the shape of afterloop.yaml. */
  overrides?: object;
  env?: Environment;
  cwd?: string;
  /** A hook's `--data` says where its files go, on either backend. Any other selects the embedded one. */
  forHook?: boolean;
}

export interface Gathered {
  /** Weakest first. */
  layers: Layer[];
  /** Where the settings file is, or would be. */
  file: string;
  /** A relative path from the file starts at the file; any other at the working directory. */
  pathOf(setting: string, path: string): string;
  /** Fills in the two settings whose defaults come from the repository. */
  place(values: { project?: string; data?: string }): { project: string; data: string };
}

/** A flag beats an override, which beats the environment, which beats the file. */
export function gather({ flags = {}, overrides, env = process.env, cwd = process.cwd() }: Sources): Gathered {
  const location = locate(cwd);
  const named = flags.config || env.AFTERLOOP_CONFIG;
  const file = named ? resolve(cwd, named) : join(location.root, "afterloop.yaml");
  const others: Layer[] = [
    ...environmentLayers(env),
    { source: "settings", values: overrides ?? {} },
    { source: "--project", values: { project: flags.project || undefined } },
    { source: "--data", values: { data: flags.data || undefined } },
  ];
  const pathOf = (setting: string, path: string): string =>
    resolve(layerOf(others, setting.split(".")) ? cwd : dirname(file), path);
  return {
    layers: named || existsSync(file) ? [fileLayer(file), ...others] : others,
    file,
    pathOf,
    place: ({ project = location.project, data }) => ({
      project: String(project).trim(),
      data: data ? pathOf("data", data) : join(location.home, ".afterloop"),
    }),
  };
}
