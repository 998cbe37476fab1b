#!/usr/bin/env node
// The gate runs before every shell call of an agent, so it loads none of the rest. See scripts/build.ts.
import { parseArgs } from "node:util";
import { runHook } from "./hook/run.js";

const [command, ...args] = process.argv.slice(2);
if (command === "hook" && !args.includes("--help") && !args.includes("-h")) {
  const text = { type: "string" } as const;
  const { values } = parseArgs({
    args,
    strict: false,
    options: { project: text, data: text, config: text, now: text },
  });
  void runHook(values as Record<string, string>, () => import("./observer.js"));
} else {
  void import("./cli.js");
}
