// The process that hooks start. It sends what they spool, and exits once they have been quiet for a while.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { constants, getPriority, setPriority } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { gateSettings, locate } from "@afterloop/config";
import { messageOf } from "@afterloop/events";
import type { Logger } from "@afterloop/projection";
import type { App } from "../app.js";
import { HARNESSES } from "../harnesses.js";
import { Snapshot } from "../snapshot/file.js";
import { keepFresh } from "./claim.js";
import { openForHook, sendAndRefresh } from "./sender.js";
import { firedAt, forgetOldAdvice, problemFile } from "./spool.js";
import { spoolTranscripts } from "./transcripts.js";
import { spooledFiles } from "./unspool.js";
import { type Errand, wake } from "./wake.js";

/** Long enough for a transcript to catch up with its hooks, so that their calls are sent in order. */
const LOOK_MS = 250;
const RETRY_MS = 5000;
const LINGER_MS = 30_000;

const errand: Errand & { claim: string; home: string } = JSON.parse(process.argv[2] as string);
/** A worktree is often removed as soon as its session ends. */
function place(): Errand {
  const { cwd, home } = errand;
  return { ...errand, cwd: existsSync(cwd) && locate(cwd).home === home ? cwd : home };
}
const settings = gateSettings(place());
const snapshot = new Snapshot(settings, settings.project);
const lastHookAt = (): number => Math.max(...HARNESSES.map(({ id }) => firedAt(settings, id) ?? 0));

let problem: string | undefined;
const note = ({ reason }: { reason?: unknown }, message: string): void => {
  problem = reason ? `${message}: ${reason}` : message;
};
const logger: Logger = { debug() {}, info() {}, warn: note, error: note };

/** Gives whether a successor has work to do: it starts with the settings and the database as they are now. */
async function work(): Promise<boolean> {
  forgetOldAdvice(settings);
  let app: App | undefined;
  let last = { hookAt: -1, sentAt: 0, files: new Set<string>(), origin: snapshot.origin() };
  let quietSince = Date.now();
  while (Date.now() - quietSince < LINGER_MS) {
    await sleep(LOOK_MS);
    if (!existsSync(errand.claim)) return false;
    const hookAt = lastHookAt();
    await spoolTranscripts({ settings, logger }, LINGER_MS);
    const files = spooledFiles(settings);
    const hasNews = hookAt !== last.hookAt || files.some((file) => !last.files.has(file));
    if (!hasNews && (files.length === 0 || Date.now() - last.sentAt < RETRY_MS)) continue;
    const isReplaced = !settings.url && snapshot.origin() !== last.origin;
    if (app && (isReplaced || JSON.stringify(gateSettings(place())) !== JSON.stringify(settings)))
      return true;
    try {
      app ??= await openForHook(place(), logger);
      await sendAndRefresh(app, settings);
    } catch (error) {
      problem = messageOf(error);
    }
    if (problem) writeFileSync(problemFile(settings), problem);
    else rmSync(problemFile(settings), { force: true });
    problem = undefined;
    last = { hookAt, sentAt: Date.now(), files: new Set(files), origin: snapshot.origin() };
    if (hasNews) quietSince = Date.now();
  }
  // A hook that comes just before this finds the claim held, and starts no other process.
  rmSync(errand.claim, { force: true });
  return lastHookAt() !== last.hookAt;
}

setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
keepFresh(errand.claim);
const goesOn = await work().catch(() => false);
rmSync(errand.claim, { force: true });
if (goesOn) wake(place(), gateSettings(place()));
// Closing the application would have the next gate ask the store.
process.exit(0);
