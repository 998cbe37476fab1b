import { rmSync } from "node:fs";
import { join } from "node:path";
import { createLoop, openBackend } from "@afterloop/client/internal";
import { DAY_MS, type EventInput } from "@afterloop/events";
import { type Globals, settingsFor } from "../context.js";
import { print, table } from "../output.js";

const PROJECT = "demo/shop";

/** Days ago, stage, and the rule that rejected its change. */
const REJECTIONS = [
  [41, "generation", "module_system"],
  [38, "generation", "module_system"],
  [9, "autofix", "protected_path"],
  [6, "generation", "unshown_file"],
  [5, "autofix", "protected_path"],
  [3, "autofix", "test_count_drop"],
  [2, "generation", "unshown_file"],
  [1, "autofix", "protected_path"],
] as const;

export async function run(options: Globals): Promise<number> {
  const own = settingsFor(options);
  // A folder of its own: the log only grows, and generated events have no place in a real one.
  const data = join(own.data, "afterloop.db-demo");
  rmSync(data, { recursive: true, force: true });
  const now = Date.now();
  const events = REJECTIONS.map(
    ([daysAgo, stage, rule], index): EventInput => ({
      type: "guardrail.skipped",
      time: now - daysAgo * DAY_MS,
      run: `run-${index + 1}`,
      stage,
      reason: "guardrail_rejected",
      rules: [rule],
    }),
  );

  const loop = createLoop(
    await openBackend({ ...own, project: PROJECT, data, streaming: undefined }),
    10_000,
  );
  try {
    await loop.emit(events);
    const { text } = await loop.lessons({ stage: "generation" });
    print(`Afterloop demo. These events are generated, for a made-up project, ${PROJECT}.\n`);
    print(`1. Guardrails reject ${events.length} changes:\n`);
    print(table(REJECTIONS.map(([daysAgo, stage, rule]) => ["", `${daysAgo}d ago`, stage, rule])));
    print("\n2. Mistakes that recur, and are recent, reach the next prompt:\n");
    print(text.replace(/^/gm, "  "));
  } finally {
    await loop.close();
  }
  print(`
3. Try next, with events of your own (run the first line twice):

  npx afterloop emit '{"type":"review.signal","run":"r1","axes":["types"]}'
  npx afterloop lessons --stage generation
  npx afterloop --help`);
  return 0;
}
