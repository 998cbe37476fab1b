import { combine } from "./combine.js";
import type { SettingsFile } from "./schema.js";
import { gather, type Sources } from "./sources.js";
import { type StreamingSettings, streamingSettings } from "./streaming.js";

type Passed = Omit<
  SettingsFile,
  | "project"
  | "data"
  | "log_level"
  | "read_deadline_ms"
  | "publish_timeout_ms"
  | "namespace"
  | "kafka"
  | "registry"
  | "redis"
>;

/** Each feature's section is passed on as its own schema left it. */
export interface Settings extends Passed {
  project: string;
  /** The embedded backend's folder, as an absolute path. */
  data: string;
  /** Where the settings file is, or would be. */
  file: string;
  logLevel: string;
  readDeadlineMs: number;
  publishTimeoutMs: number;
  streaming?: StreamingSettings;
  /** Reads the same sources again. */
  reload(): Settings;
}

/** Throws INVALID_SETTINGS. */
export function loadSettings(sources: Sources = {}): Settings {
  const cwd = process.cwd();
  const { layers, file, pathOf, place } = gather(sources);
  const { log_level, read_deadline_ms, publish_timeout_ms, namespace, kafka, registry, redis, ...passed } =
    combine(layers);
  return {
    ...passed,
    ...place(passed),
    file,
    reload: () => loadSettings({ cwd, ...sources }),
    logLevel: log_level,
    readDeadlineMs: read_deadline_ms,
    publishTimeoutMs: publish_timeout_ms,
    streaming: streamingSettings({ namespace, kafka, registry, redis }, pathOf),
  };
}
