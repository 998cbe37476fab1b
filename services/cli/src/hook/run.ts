import { messageOf } from "@afterloop/events";
import { gate } from "./gate.js";
import { type HookAnswer, type HookFlags, type HookInput, readInput } from "./input.js";

/** Under the timeout that `init` gives the harness. */
const WATCHDOG_MS = 9000;

interface Observer {
  observe(input: HookInput, flags: HookFlags): Promise<HookAnswer>;
}

/** Always exits with 0, and says nothing on stdout unless all went well: the agent must never wait or fail. */
export async function runHook(flags: HookFlags, loadObserver: () => Promise<Observer>): Promise<never> {
  const giveUp = (error: unknown): never => {
    process.stderr.write(`afterloop hook did nothing: ${messageOf(error)}\n`);
    process.exit(0);
  };
  process.on("uncaughtException", giveUp);
  setTimeout(giveUp, WATCHDOG_MS, "it ran out of time");
  try {
    const input = await readInput();
    const hookEventName = input.hook_event_name;
    const answer = await (hookEventName === "PreToolUse"
      ? gate(input, flags)
      : (await loadObserver()).observe(input, flags));
    if (answer) {
      const json = JSON.stringify({ hookSpecificOutput: { hookEventName, ...answer } });
      await new Promise((resolve) => process.stdout.write(`${json}\n`, resolve));
    }
  } catch (error) {
    giveUp(error);
  }
  process.exit(0);
}
