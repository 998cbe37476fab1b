import type { Logger } from "@afterloop/projection";
import { pino } from "pino";

/** JSON lines on stderr, written at once so that none is lost at exit. */
export function createLogger(level: string): Logger {
  return pino(
    {
      level,
      base: { name: "afterloop" },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    process.stderr,
  );
}
