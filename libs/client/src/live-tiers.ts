import { statSync } from "node:fs";
import { messageOf } from "@afterloop/events";
import type { TiersSettings } from "@afterloop/tiers";
import type { Backend } from "./backend.js";

/** Gives the `tiers` settings as the file has them now. A broken file keeps the last good ones. */
export function liveTiers({ settings, logger }: Backend): () => TiersSettings {
  let current = settings.tiers;
  let version = versionOf(settings.file);
  let retired = "";
  return () => {
    const latest = versionOf(settings.file);
    if (latest !== version) {
      version = latest;
      try {
        current = settings.reload().tiers;
      } catch (error) {
        logger.warn(
          { reason: messageOf(error) },
          "the settings file is broken; keeping the last good tier settings",
        );
      }
    }
    if (current.retired.length > 0 && current.retired.join() !== retired) {
      retired = current.retired.join();
      logger.warn({ signals: current.retired }, "these low signals mark research questions, and are ignored");
    }
    return current;
  };
}

function versionOf(file: string): string {
  try {
    const { mtimeMs, size } = statSync(file);
    return `${mtimeMs} ${size}`;
  } catch {
    return "absent";
  }
}
