// Processes that work on a spool hold locks in its folder. A lock is a folder whose time its holder keeps fresh.
import { mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Destination, filesIn, spoolFolder } from "./spool.js";

/** A lock this old is a killed process's. */
const STALE_MS = 20_000;
const SENDING = ".sending.lock";
const LOOK_MS = 50;

/** Hooks ask this, and have no time to load the library. */
export function isLocked(path: string): boolean {
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < STALE_MS;
}

/** Gives the function that releases it, or undefined if another process holds it or the disk is full. */
export async function tryLock(path: string): Promise<(() => Promise<void>) | undefined> {
  const { lock } = await import("proper-lockfile");
  // Losing a lock is no fault: two processes then do the same work, which counts once.
  const options = { lockfilePath: path, realpath: false, stale: STALE_MS, update: 2000, onCompromised() {} };
  const release = await lock(path, options).catch(() => undefined);
  return release && (() => release().catch(() => {}));
}

/**
 * Any number of processes may send at once, each under a lock of its own. An erasure waits for them all, since one
 * that has already checked for erasures could still bring an erased event in.
 */
export async function whileSending(destination: Destination, send: () => Promise<void>): Promise<void> {
  for (const path of filesIn(destination, () => SENDING))
    if (!isLocked(path)) rmSync(path, { force: true, recursive: true });
  const path = join(spoolFolder(destination), Math.random().toString(36).slice(2) + SENDING);
  const release = await tryLock(path);
  try {
    await send().finally(release);
  } catch (error) {
    // A request that timed out may still arrive, so its lock is left to go stale.
    if (release) mkdirSync(path, { recursive: true });
    throw error;
  }
}

/** Waits for the sends that are under way now, and for none that begins later. */
export async function awaitSenders(destination: Destination): Promise<void> {
  const locks = filesIn(destination, () => SENDING);
  while (locks.some(isLocked)) await sleep(LOOK_MS);
}
