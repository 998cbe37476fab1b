import { loadSettings, openApp } from "@afterloop/app";
import { type Logger, withDeadline } from "@afterloop/projection";
import type { Loop } from "./api.js";
import { loopOf } from "./loop.js";

/** A connection takes about three round trips before the first answer's one. */
const ROUND_TRIPS = 4;

export interface ConnectOptions {
  /** These three mean what the flags of the same names do. */
  project?: string;
  data?: string;
  config?: string;
  /** In the shape of afterloop.yaml; beats the environment and the file. */
  settings?: Record<string, unknown>;
  /** Read in place of `process.env`. */
  env?: Record<string, string | undefined>;
  /** A pino logger, or anything with its call shape. By default, JSON lines go to stderr. */
  logger?: Logger;
}

/** Rejects only on invalid settings. A server that is down shows in the calls that need it. */
export async function connect(options: ConnectOptions = {}): Promise<Loop> {
  const { project, data, config, settings: overrides, env, logger } = options;
  const settings = loadSettings({ flags: { project, data, config }, env, overrides });
  const app = await openApp(settings, { logger });
  // This also opens the connection to a server, which the first read would have no time for.
  const comparing = app.compareSettings(settings.project);
  if (app.kind === "remote") await withDeadline(comparing, ROUND_TRIPS * settings.readDeadlineMs, () => {});
  return loopOf(app);
}
