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
  /** The embedded backend's folder, and the hooks' on either backend, as an absolute path. */
  data: string;
  /** Where the settings file is, or would be. */
  file: string;
  logLevel: string;
  readDeadlineMs: number;
  publishTimeoutMs: number;
  streaming?: StreamingSettings;
  /** Whether the environment or the file asks for the streaming backend, and `--data` won. */
  overrulesStreaming: boolean;
  /** Reads the same sources again. */
  reload(): Settings;
}

/** Throws INVALID_SETTINGS. */
export function loadSettings(sources: Sources = {}): Settings {
  const cwd = process.cwd();
  const { layers, file, pathOf, place } = gather(sources);
  const { log_level, read_deadline_ms, publish_timeout_ms, namespace, kafka, registry, redis, ...passed } =
    combine(layers);
  const overrulesStreaming = selectsEmbedded(sources) && Boolean(kafka.brokers || registry.url || redis.url);
  return {
    ...passed,
    ...place(passed),
    file,
    reload: () => loadSettings({ cwd, ...sources }),
    logLevel: log_level,
    readDeadlineMs: read_deadline_ms,
    publishTimeoutMs: publish_timeout_ms,
    streaming: overrulesStreaming
      ? undefined
      : streamingSettings({ namespace, kafka, registry, redis }, pathOf),
    overrulesStreaming,
  };
}

/** A program that passes a folder and servers in one call means both. */
function selectsEmbedded({ flags, overrides, forHook }: Sources): boolean {
  const { kafka, registry, redis }: { kafka?: unknown; registry?: unknown; redis?: unknown } =
    overrides ?? {};
  return Boolean(flags?.data) && !forHook && !(kafka || registry || redis);
}
