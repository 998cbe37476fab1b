import { serveMcp } from "@afterloop/mcp";
import { type Globals, withApp } from "../context.js";
import { untilInterrupted } from "../signals.js";

export function run(options: Globals): Promise<void> {
  return withApp(options, (app) => serveMcp(app, untilInterrupted()));
}
