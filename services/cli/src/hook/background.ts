// The entry of the hooks' background process. It takes its lock before it loads the rest, so that a rival exits cheaply.
import { constants, getPriority, setPriority } from "node:os";
import { tryLock } from "@afterloop/hooks/spool/locks";
import type { BackgroundJob } from "@afterloop/hooks/spool/wake";

const job: BackgroundJob = JSON.parse(process.argv[2] as string);
const unlock = await tryLock(job.lock);
if (unlock) {
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  const { keepSending } = await import("@afterloop/hooks/spool/background");
  await keepSending(job, await import("@afterloop/app/for-hooks/briefing"), unlock);
}
// Closing the application would write to the database file, and so have the next hook ask the store.
process.exit(0);
