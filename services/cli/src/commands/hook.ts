import type { Globals } from "../context.js";
import { runHook } from "../hook/run.js";

export function run(options: Globals): Promise<number> {
  return runHook(options, {
    observer: () => import("@afterloop/app/hooks/observer"),
    store: () => import("@afterloop/app/hooks/stored-rules"),
  });
}
