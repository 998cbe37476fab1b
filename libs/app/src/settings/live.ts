import { statSync } from "node:fs";
import { trustChangedAt } from "@afterloop/config";
import { messageOf } from "@afterloop/events";
import type { Logger } from "@afterloop/projection";
import type { Settings } from "./settings.js";

const LOOK_MS = 1000;
const BLANK = "absent or empty";

/** The settings as the file has them now. A broken file keeps the last good ones. */
export class LiveSettings {
  #settings: Settings;
  readonly #logger: Logger;
  #version: string;
  #trustVersion: number | undefined;
  #lookedAt = performance.now();
  #blankSince: number | undefined;

  constructor(settings: Settings, logger: Logger) {
    this.#settings = settings;
    this.#logger = logger;
    this.#version = versionOf(settings.file);
    this.#trustVersion = trustChangedAt(settings.userFolder);
    for (const warning of settings.warnings) logger.warn({}, warning);
  }

  /** It is another object once the file, or the trust in it, has changed. */
  get current(): Settings {
    if (performance.now() - this.#lookedAt >= LOOK_MS) this.refresh();
    return this.#settings;
  }

  /** Looks at the file at once. */
  refresh(): void {
    this.#lookedAt = performance.now();
    const version = versionOf(this.#settings.file);
    this.#blankSince = version === BLANK ? (this.#blankSince ?? this.#lookedAt) : undefined;
    // An editor may empty or move the file for a moment as it saves.
    const isBeingSaved = this.#blankSince !== undefined && this.#lookedAt - this.#blankSince < LOOK_MS;
    const trustVersion = trustChangedAt(this.#settings.userFolder);
    if ((version === this.#version && trustVersion === this.#trustVersion) || isBeingSaved) return;
    this.#version = version;
    this.#trustVersion = trustVersion;
    try {
      const { warnings: known } = this.#settings;
      this.#settings = this.#settings.reload();
      this.#logger.debug({ file: this.#settings.file }, "settings reloaded");
      for (const warning of this.#settings.warnings)
        if (!known.includes(warning)) this.#logger.warn({}, warning);
    } catch (error) {
      this.#logger.warn(
        { reason: messageOf(error) },
        "the settings file is broken; keeping the last good settings",
      );
    }
  }
}

/** It changes whenever the file does. */
export function versionOf(file: string): string {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats?.size ? `${stats.ino} ${stats.mtimeMs} ${stats.size}` : BLANK;
  } catch {
    return BLANK;
  }
}
