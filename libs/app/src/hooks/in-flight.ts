// Two processes may carry the same events towards the log. An erasure must come after both, or a copy outlives it.
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isHeld, keepFresh, take } from "./claim.js";
import { type Destination, filesIn, spoolFolder } from "./spool.js";

const ENDING = ".in-flight";
const LOOK_MS = 50;

const claimsIn = (destination: Destination): string[] => filesIn(destination, () => ENDING);

/**
 * `work` reads events and passes them on, even if no claim can be written. After a failure the claim is left to
 * lapse, since a request that timed out may still arrive.
 */
export async function whileInFlight(destination: Destination, work: () => unknown): Promise<void> {
  for (const lapsed of claimsIn(destination).filter((claim) => !isHeld(claim)))
    rmSync(lapsed, { force: true });
  const claim = join(spoolFolder(destination), randomUUID() + ENDING);
  take(claim);
  const timer = keepFresh(claim);
  try {
    await work();
  } finally {
    clearInterval(timer);
  }
  rmSync(claim, { force: true });
}

/** Waits for the work that is in flight now, and for none that begins later. */
export async function awaitInFlight(destination: Destination): Promise<void> {
  const claims = claimsIn(destination);
  while (claims.some(isHeld)) await sleep(LOOK_MS);
}
