import { writeFileSync } from "node:fs";
import { gate, type LoadStore } from "@afterloop/app/hooks/gate";
import type { HookAnswer, HookFlags } from "@afterloop/app/hooks/hook";
import { messageOf, readTimeOrDate } from "@afterloop/events";
import { readInput } from "./input.js";

/** Under the timeout that `init` gives the harness. */
const WATCHDOG_MS = 9000;
const STDOUT = 1;

/** What the gate's bundle leaves out. */
interface Loaders {
  observer(): Promise<typeof import("@afterloop/app/hooks/observer")>;
  store: LoadStore;
}

/** Always exits with 0, and says nothing on stdout unless all went well: the agent must never wait or fail. */
export async function runHook(
  given: Omit<HookFlags, "now"> & { now?: number | string },
  load: Loaders,
): Promise<never> {
  const giveUp = (error: unknown): never => {
    process.stderr.write(`afterloop hook did nothing: ${messageOf(error)}\n`);
    process.exit(0);
  };
  process.on("uncaughtException", giveUp);
  const arm = (): NodeJS.Timeout => setTimeout(giveUp, WATCHDOG_MS, "it ran out of time");
  const watchdog = arm();
  try {
    const input = await readInput();
    const flags = { ...given, now: clockOf(given.now) };
    const hookEventName = input.hook_event_name;
    const observe = async (): Promise<HookAnswer> => {
      // No agent waits for these, and in a burst of them loading alone could use up the time to spool.
      const isInBackground = hookEventName?.startsWith("PostToolUse");
      if (isInBackground) clearTimeout(watchdog);
      const observer = await load.observer();
      if (isInBackground) arm();
      return observer.observe(input, flags);
    };
    const answer = await (hookEventName === "PreToolUse" ? gate(input, flags, load.store) : observe());
    if (answer) {
      const json = JSON.stringify({ hookSpecificOutput: { hookEventName, ...answer } });
      writeFileSync(STDOUT, `${json}\n`);
    }
  } catch (error) {
    giveUp(error);
  }
  process.exit(0);
}

function clockOf(now: number | string | undefined): number | undefined {
  const time = now === undefined ? undefined : readTimeOrDate(now);
  if (typeof time === "object") throw new Error(`--now ${time.problem}`);
  return time;
}
