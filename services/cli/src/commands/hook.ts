import { fileURLToPath } from "node:url";
import type { Globals } from "../context.js";
import { runHook } from "../hook/run.js";

export function run(options: Globals): Promise<number> {
  return runHook(options, {
    sender: () => import("@afterloop/app/hooks/sender"),
    background: fileURLToPath(new URL("../background.js", import.meta.url)),
    store: () => import("@afterloop/app/hooks/stored-rules"),
  });
}
