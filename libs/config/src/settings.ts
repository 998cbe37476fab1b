import { join } from "node:path";
import { combine } from "./combine.js";
import type { Layer } from "./layers.js";
import { type SettingsFile, settingsFile } from "./schema.js";
import { type Gathered, gather, type Sources, untrustedWarnings } from "./sources.js";
import { type StreamingSettings, streamingSettings } from "./streaming.js";
import { userFolder } from "./trust.js";

/** All but the features' sections. It is plain data, so another thread can be given it. */
export interface CoreSettings
  extends Pick<
      SettingsFile,
      "host" | "port" | "url" | "token" | "tokens" | "allowed_hosts" | "github" | "alerts"
    >,
    Pick<Gathered, "untrusted" | "hasTrustLapsed" | "isUrlWithheld"> {
  project: string;
  /** The embedded backend's folder, and the hooks' on any backend, as an absolute path. */
  data: string;
  /** Where the settings file is, or would be. */
  file: string;
  /** The file of the private key that signs decisions. It need not exist yet. */
  signingKey: string;
  /** The user's own settings folder, outside any repository. */
  userFolder: string;
  logLevel: string;
  readDeadlineMs: number;
  publishTimeoutMs: number;
  streaming?: StreamingSettings;
  /** Whether the environment or the file asks for the streaming backend, and `--data` won. */
  overrulesStreaming: boolean;
  /** Module specifiers, and the folder that they start at. `areLeftOut`: some that the file lists are not here. */
  plugins: { modules: string[]; folder: string; areLeftOut: boolean };
  /** What the features' sections are read from. */
  layers: Layer[];
  warnings: string[];
}

/** Throws INVALID_SETTINGS. */
export function readSettings(sources: Sources = {}): CoreSettings {
  const gathered = gather(sources);
  const { layers, file, untrusted, hasTrustLapsed, isUrlWithheld, pathOf, place } = gathered;
  const values = combine(layers, settingsFile);
  const { host, port, token, tokens, allowed_hosts, github, alerts, kafka, registry, redis } = values;
  const isEmbedded = selectsEmbedded(sources);
  const overrulesStreaming = isEmbedded && Boolean(kafka.brokers || registry.url || redis.url);
  const url = sources.isDirect ? undefined : values.url;
  return {
    host,
    port,
    token,
    tokens,
    allowed_hosts,
    github,
    alerts,
    file,
    layers,
    overrulesStreaming,
    untrusted,
    hasTrustLapsed,
    isUrlWithheld,
    ...place(values),
    url: isEmbedded ? undefined : url,
    signingKey: values.signing_key
      ? pathOf("signing_key", values.signing_key)
      : join(userFolder(sources.env ?? process.env), "signing-key.pem"),
    userFolder: userFolder(sources.env ?? process.env),
    logLevel: values.log_level,
    readDeadlineMs: values.read_deadline_ms,
    publishTimeoutMs: values.publish_timeout_ms,
    streaming: overrulesStreaming ? undefined : streamingSettings(values, pathOf),
    plugins: {
      modules: values.plugins,
      folder: pathOf("plugins", "."),
      areLeftOut: untrusted.includes("plugins"),
    },
    warnings: [
      ...untrustedWarnings(gathered),
      ...(url && isEmbedded
        ? [`--data selects the embedded backend, and the server at ${url} is not used`]
        : []),
    ],
  };
}

/** A program that passes a folder and servers in one call means both. */
function selectsEmbedded({ flags, overrides = {}, forHook }: Sources): boolean {
  const given: Record<string, unknown> = { ...overrides };
  return (
    Boolean(flags?.data) && !forHook && !["kafka", "registry", "redis", "url"].some((name) => given[name])
  );
}
