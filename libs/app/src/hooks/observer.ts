// All that `afterloop hook` does apart from the gate: it records what happened, and briefs a new session.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { locate } from "@afterloop/config";
import { counted, digest, messageOf, parseLive } from "@afterloop/events";
import { type HookInput, inRepository } from "@afterloop/importers";
import { deliver, getLessons } from "@afterloop/lessons";
import { withDeadline } from "@afterloop/projection";
import { listRules } from "@afterloop/redirects";
import type { App } from "../app.js";
import { openApp } from "../open.js";
import { allProjections } from "../projections.js";
import { loadSettings } from "../settings/load.js";
import { HARNESSES } from "../sources.js";
import type { HookAnswer, HookFlags } from "./hook.js";
import { spool, spoolFolder } from "./spool.js";
import { spooledFiles, unspool } from "./unspool.js";

/** How long to try the log before leaving events in the spool. A harness waits for the two session hooks. */
const BUDGET_MS = 3000;
const BLOCKING_BUDGET_MS = 800;
/** The newest, so that files which a server keeps refusing hold up neither the hook nor the others. */
const MAX_FILES = 600;

export async function observe(input: HookInput, flags: HookFlags): Promise<HookAnswer> {
  const { hook_event_name: name = "", session_id: session } = input;
  const isWanted =
    /^Session(Start|End)$/.test(name) || HARNESSES.some(({ afterCalls }) => afterCalls.includes(name));
  if (!session || !isWanted) return undefined;
  const settings = loadSettings({ flags, cwd: input.cwd, forHook: true });
  const app = await openApp(settings, { patienceMs: BLOCKING_BUDGET_MS });
  if (name === "SessionStart") return brief(app, session, flags.now);

  const own = await keepCalls(app, input, session);
  if (name === "SessionEnd") {
    rmSync(cursorPath(app, session), { force: true });
    await send(app, [...own, ...keep(app, [{ type: "session.ended", session }])], BLOCKING_BUDGET_MS);
  } else {
    await send(app, own, BUDGET_MS);
    await refreshSnapshot(app, BUDGET_MS);
  }
  return undefined;
}

/** The store is a round trip away. A server may be much further. */
function deadlineOf({ kind, settings }: App, budgetMs: number): number {
  return Math.max(settings.readDeadlineMs, kind === "remote" ? budgetMs : 0);
}

/** Spares the next gate the store. If this fails, that gate reports why. */
async function refreshSnapshot(app: App, budgetMs: number): Promise<void> {
  await app.snapshots.refresh(app.settings.project, deadlineOf(app, budgetMs)).catch(() => {});
}

async function brief(app: App, session: string, now: number | undefined): Promise<HookAnswer> {
  const { project } = app.settings;
  const inTime = <Result>(work: Promise<Result>): Promise<Result | undefined> =>
    withDeadline<Result | undefined>(work, deadlineOf(app, BLOCKING_BUDGET_MS), () => undefined).catch(
      () => undefined,
    );
  const began = Date.now();
  const [selected, rules] = await Promise.all([
    app.call(getLessons, { stage: "session", now }),
    inTime(app.call(listRules, {})),
    inTime(app.compareSettings(project)),
  ]);
  // The operation would journal this itself, but not through the spool.
  const files: string[] = [];
  const journal = (event: object): void => void files.push(...keep(app, [event]));
  const block = deliver(
    selected,
    { stage: "session", session },
    { project, settings: app.sections(project), journal },
  );
  // A server that was slow to answer is not waited for twice.
  const leftMs = BLOCKING_BUDGET_MS - (app.kind === "remote" ? Date.now() - began : 0);
  if (leftMs > 0) await Promise.all([send(app, files, leftMs), refreshSnapshot(app, leftMs)]);

  const waiting = rules?.candidates?.filter(({ status }) => status === "pending").length;
  const inbox =
    waiting &&
    `Afterloop has ${counted(waiting, "redirect rule")} waiting for the user's decision; they can run \`afterloop rules list\`.`;
  const additionalContext = [block.text, inbox].filter(Boolean).join("\n\n");
  return additionalContext ? { additionalContext } : undefined;
}

/** Holds the ids that a harness which repeats calls gave last. Losing it only sends them again. */
function cursorPath({ settings }: App, session: string): string {
  return join(spoolFolder(settings), `${digest(session, 16)}.cursor`);
}

async function keepCalls(app: App, input: HookInput, session: string): Promise<string[]> {
  const harness = HARNESSES.find((one) => one.isSenderOf(input));
  const { root } = locate(input.cwd ?? process.cwd());
  const calls = ((await harness?.callsOf(input, session)) ?? []).map((call) => inRepository(call, root));
  if (!harness?.repeatsCalls) return keep(app, calls);
  const cursor = cursorPath(app, session);
  const sent = new Set(existsSync(cursor) ? readFileSync(cursor, "utf8").split("\n") : []);
  const files = keep(
    app,
    calls.filter(({ id }) => !sent.has(String(id))),
  );
  if (files.length > 0) writeFileSync(cursor, calls.map(({ id }) => id).join("\n"));
  return files;
}

/** Scrubs the events and spools them. */
function keep({ settings }: App, inputs: object[]): string[] {
  const events = inputs.map((input) => parseLive(input, { project: settings.project, now: Date.now() }));
  return events.length > 0 ? [spool(settings, events)] : [];
}

/** Also sends what earlier hooks left behind, but not what others are still sending. */
async function send(app: App, own: string[], budgetMs: number): Promise<void> {
  const abandoned = Date.now() - BUDGET_MS;
  const files = spooledFiles(app.settings)
    .filter((name) => own.includes(name) || Number.parseInt(name, 10) <= abandoned)
    .slice(-MAX_FILES);
  if (files.length === 0) return;
  const work = async (): Promise<void> => {
    await unspool(app, files);
    const projections = allProjections(app.settings).filter(({ topic }) => topic === "tools");
    if (app.kind === "embedded") await app.catchUp({ projections });
  };
  try {
    await withDeadline(work(), budgetMs, () => {
      throw new Error(`not done within ${budgetMs} ms`);
    });
  } catch (error) {
    app.logger.warn({ reason: messageOf(error) }, "the events are kept, and the next hook goes on with them");
  }
}
