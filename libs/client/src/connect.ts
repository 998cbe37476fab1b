import { loadSettings } from "@afterloop/config";
import type { Logger } from "@afterloop/projection";
import type { Loop } from "./api.js";
import { openBackend } from "./backend.js";
import { createLoop } from "./loop.js";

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
  return createLoop(await openBackend(settings, logger));
}
