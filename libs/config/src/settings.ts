import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Environment, environmentLayers } from "./environment.js";
import { combine, fileLayer, type Layer, layerOf } from "./layers.js";
import { locate } from "./locate.js";
import type { SettingsFile } from "./schema.js";
import { type StreamingSettings, streamingSettings } from "./streaming.js";

export interface Settings extends Pick<SettingsFile, "host" | "port" | "lessons" | "diagnostics" | "levers"> {
  project: string;
  /** The embedded backend's folder, as an absolute path. */
  data: string;
  /** Where the settings file is, or would be. */
  file: string;
  logLevel: string;
  readDeadlineMs: number;
  publishTimeoutMs: number;
  streaming?: StreamingSettings;
}

export interface Sources {
  flags?: { project?: string; data?: string; config?: string };
  /** In the shape of afterloop.yaml. */
  overrides?: object;
  env?: Environment;
  cwd?: string;
}

/** A flag beats an override, which beats the environment, which beats the file. Throws INVALID_SETTINGS. */
export function loadSettings({
  flags = {},
  overrides,
  env = process.env,
  cwd = process.cwd(),
}: Sources = {}): Settings {
  const location = locate(cwd);
  const named = flags.config || env.AFTERLOOP_CONFIG;
  const file = named ? resolve(cwd, named) : join(location.root, "afterloop.yaml");
  const fromFile = named || existsSync(file) ? fileLayer(file) : undefined;
  const others: Layer[] = [
    ...environmentLayers(env),
    { source: "settings", values: overrides ?? {} },
    { source: "--project", values: { project: flags.project || undefined } },
    { source: "--data", values: { data: flags.data || undefined } },
  ];
  const values = combine(fromFile ? [fromFile, ...others] : others);

  /** A relative path from the file starts at the file; any other at the working directory. */
  const pathOf = (setting: string, path: string): string =>
    resolve(layerOf(others, setting.split(".")) ? cwd : dirname(file), path);

  return {
    project: values.project ?? location.project,
    data: values.data ? pathOf("data", values.data) : join(location.home, ".afterloop"),
    file,
    logLevel: values.log_level,
    readDeadlineMs: values.read_deadline_ms,
    publishTimeoutMs: values.publish_timeout_ms,
    host: values.host,
    port: values.port,
    streaming: streamingSettings(values, pathOf),
    lessons: values.lessons,
    diagnostics: values.diagnostics,
    levers: values.levers,
  };
}
