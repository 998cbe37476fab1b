// What needs the whole application. It is the background process's work, and only rarely a hook's.
import type { GateSettings } from "@afterloop/config";
import { type Logger, withDeadline } from "@afterloop/projection";
import type { App } from "../app.js";
import { openApp } from "../open.js";
import { getBriefing } from "../operations/briefing.js";
import { allProjections } from "../projections.js";
import { loadSettings } from "../settings/load.js";
import { type Briefing, BriefingFile } from "../snapshot/briefing.js";
import type { Hook } from "./hook.js";
import { sendSpool, unspool } from "./unspool.js";

/** How long a hook tries the store while its harness waits. */
const BUDGET_MS = 800;
const REFRESH_MS = 5000;

export function openForHook({ flags, cwd }: Pick<Hook, "flags" | "cwd">, logger?: Logger): Promise<App> {
  return openApp(loadSettings({ flags, cwd, forHook: true }), { patienceMs: BUDGET_MS, logger });
}

function within<Result>(budgetMs: number, work: Promise<Result>): Promise<Result> {
  return withDeadline(work, budgetMs, () => {
    throw new Error(`no answer within ${budgetMs} ms`);
  });
}

async function fold(app: App): Promise<void> {
  if (app.kind !== "embedded") return;
  await app.catchUp({ projections: allProjections(app.settings).filter(({ topic }) => topic === "tools") });
}

/** Sends the spool, folds it, and leaves snapshots for the next hooks. */
export async function sendAndRefresh(app: App, settings: GateSettings): Promise<void> {
  try {
    await sendSpool(app);
    await fold(app);
  } finally {
    // With the log away, the store may still be there.
    await app.snapshots.refresh(settings.project, REFRESH_MS);
    const briefing = await within(REFRESH_MS, app.call(getBriefing, {}));
    new BriefingFile(settings, settings.project).write(settings, briefing);
  }
}

/** For a session's start that has no snapshot to trust. The connection stays open until the hook exits. */
export async function briefingNow(hook: Hook): Promise<Briefing> {
  const app = await openForHook(hook);
  const { project, readDeadlineMs } = app.settings;
  if (app.kind === "embedded")
    await within(
      BUDGET_MS,
      unspool(app).then(() => fold(app)),
    ).catch(() => {});
  const asked = Promise.all([
    app.call<object, Briefing>(getBriefing, { now: hook.flags.now }),
    app.compareSettings(project),
  ]);
  return (await within(Math.max(readDeadlineMs, BUDGET_MS), asked))[0];
}
