// A claim is an empty file by which a process tells others that it is at work.
import { statSync, utimes, writeFileSync } from "node:fs";

/** A claim this old is a killed process's. */
const CLAIM_MS = 20_000;

const isFresh = (touchedAt: number): boolean => Math.abs(Date.now() - touchedAt) < CLAIM_MS;

export function isHeld(claim: string): boolean {
  return isFresh(statSync(claim, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

/** Two processes can both take over a lapsed claim. They then do the same work, which counts once. */
export function take(claim: string): boolean {
  const held = statSync(claim, { throwIfNoEntry: false });
  if (held && isFresh(held.mtimeMs)) return false;
  try {
    writeFileSync(claim, "", { flag: held ? "w" : "wx" });
    return true;
  } catch {
    return false;
  }
}

/** Until the timer is cleared. A claim that has been removed stays away. */
export function keepFresh(claim: string): NodeJS.Timeout {
  return setInterval(() => utimes(claim, new Date(), new Date(), () => {}), CLAIM_MS / 10).unref();
}
