import { serveMcp } from "@afterloop/mcp";
import { type Globals, withApp } from "../context.js";
import { untilInterrupted } from "../signals.js";

export async function run(options: Globals): Promise<number> {
  await withApp(options, (app) => serveMcp(app, untilInterrupted()));
  return 0;
}
