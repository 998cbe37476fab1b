import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Place } from "@afterloop/config";
import { AfterloopError, type Event, groupBy, messageOf, parseImported } from "@afterloop/events";
import { erasedBefore, readErasures } from "@afterloop/projection";
import type { App, CatchUp } from "../app.js";
import type { LocalApp } from "../local/app.js";
import { mergeMovedFolders } from "../merge-folders.js";
import { awaitInFlight, whileInFlight } from "./in-flight.js";
import { type Destination, endingOf, filesIn, finishDrafts, problemFile, spoolFolder } from "./spool.js";
import { describeLoss, trimSpool } from "./spool-limit.js";
import { spoolTranscripts } from "./transcripts.js";

const FILES_PER_PUBLISH = 200;
const SERVER_LOOK_MS = 5000;

/** These have said for themselves what is wrong with the spool. */
const tried = new WeakSet<App>();

interface Spooled {
  path: string;
  events: Event[];
}

/** Its own, and those that filled while the settings file was not trusted to name the log. */
type Spools = Destination & Pick<Place, "withheld">;

/** Those that waited for trust first, and then oldest first. */
export function spooledFiles(spools: Spools): string[] {
  return [...spools.withheld, spools].flatMap((destination) => filesIn(destination, endingOf));
}

/** What waits in the spool, less what the log would refuse as erased. It stays there. */
export async function spooledEvents(app: LocalApp): Promise<Event[]> {
  const isErased = erasedBefore(await readErasures((await app.backend.ports()).log), Date.now());
  return spooledFiles(app.settings)
    .flatMap((path) => read(path, app).flatMap(({ events }) => events))
    .filter((event) => !isErased(event));
}

/** Sends all that hooks have left behind, in the spool and in the transcripts that they named. */
export async function unspool(app: App): Promise<void> {
  await spoolTranscripts(app);
  await sendSpool(app);
}

/** Also sees that no other process sends a copy later. One may be spooling it in the first round, and sending it in the second. */
export async function unspoolAndWait(app: App): Promise<void> {
  for (const round of [unspool, sendSpool]) {
    await round(app);
    await awaitInFlight(app.settings);
  }
}

/**
 * Gives whether there was anything to send. A file is removed only once its events are durable. Two processes may
 * send the same one: its ids count once.
 */
export async function sendSpool(app: App): Promise<boolean> {
  const { settings } = app;
  await mergeMovedFolders(app);
  for (const destination of [...settings.withheld, settings]) finishDrafts(destination);
  const paths = spooledFiles(settings);
  if (paths.length === 0) return false;
  try {
    tried.add(app);
    await whileInFlight(settings, () => sendFiles(app, paths));
  } finally {
    trimSpool(settings);
    const loss = describeLoss(settings);
    if (loss) app.logger.warn({}, loss);
  }
  return true;
}

/** For the end of a command that has not tried the spool itself: repeats why the hooks' last try failed. */
export function warnOfStuckSpool(app: App): void {
  const { settings, logger } = app;
  const file = problemFile(settings);
  if (tried.has(app) || settings.isLogWithheld || !existsSync(file) || !spooledFiles(settings)[0]) return;
  logger.warn(
    { reason: readFileSync(file, "utf8") },
    "the hooks' events cannot be sent; see `afterloop doctor`",
  );
}

async function sendFiles(app: App, paths: string[]): Promise<void> {
  const forbidden = new Map<string | undefined, unknown>();
  while (paths.length > 0) {
    const batch = paths.splice(0, FILES_PER_PUBLISH).flatMap((path) => read(path, app));
    // A token may be for only some of the projects that share a folder. The others wait for theirs.
    for (const [project, own] of groupBy(batch, ({ events }) => events[0]?.project)) {
      if (forbidden.has(project)) continue;
      await send(app, own).catch((error) => {
        if (!hasCode(error, "FORBIDDEN")) throw error;
        forbidden.set(project, error);
      });
    }
  }
  for (const [project, error] of forbidden)
    app.logger.warn(
      { reason: messageOf(error) },
      `the server refuses the events of ${project}, so they wait in the spool for a token that may publish them`,
    );
}

/** Does what no server will: sends what hooks left behind, and on the embedded backend all the folding. */
export async function freshen(app: App, options?: CatchUp): Promise<void> {
  await spoolTranscripts(app);
  const hasSent = await sendSpool(app).catch(async (error) => {
    // A full disk takes no events, but what the log has can still be folded.
    if (app.kind === "embedded") await app.catchUp(options);
    throw error;
  });
  if (hasSent || app.kind === "embedded") await app.catchUp(options);
}

/** For a server: sends what the hooks' own background process has not. It tries again after any failure. */
export async function keepUnspooling(app: App, signal: AbortSignal): Promise<void> {
  while (await sleep(SERVER_LOOK_MS, true, { signal }).catch(() => false))
    await sendSpool(app).catch(() => {});
}

async function send(app: App, files: Spooled[]): Promise<void> {
  try {
    await app.append(
      files.flatMap(({ events }) => events).sort((a, b) => a.time - b.time),
      { once: true },
    );
    for (const { path } of files) rmSync(path, { force: true });
  } catch (error) {
    // A server of another version may refuse an event, which must not hold up the rest for ever.
    if (!hasCode(error, "INVALID_EVENT")) throw error;
    if (files.length === 1) return reject((files[0] as Spooled).path, error, app);
    for (const file of files) await send(app, [file]);
  }
}

function hasCode(error: unknown, code: AfterloopError["code"]): boolean {
  return error instanceof AfterloopError && error.code === code;
}

function read(path: string, app: App): Spooled[] {
  try {
    const inputs: Event[] = JSON.parse(readFileSync(path, "utf8"));
    const context = { project: app.settings.project, now: Date.now() };
    // The hook's clock may have been ahead, and the log refuses an event from the future.
    const dated = inputs.map((input) => (input.time > context.now ? { ...input, time: context.now } : input));
    const events = dated.map((input) => parseImported(input, context));
    // While they waited for trust, the settings file could not name their project either.
    const standIn = app.settings.withheld.find((one) => spoolFolder(one) === dirname(path))?.project;
    for (const event of events) if (event.project === standIn) event.project = context.project;
    return [{ path, events }];
  } catch (error) {
    reject(path, error, app);
    return [];
  }
}

function reject(path: string, error: unknown, { logger }: App): void {
  if (!existsSync(path)) return;
  renameSync(path, `${path}.rejected`);
  logger.warn({ file: `${path}.rejected`, reason: messageOf(error) }, "a spooled file was set aside");
}
