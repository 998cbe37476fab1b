import {
  type App,
  type CatchUp,
  type LocalApp,
  loadSettings,
  openApp,
  openLocalApp,
  type Settings,
} from "@afterloop/app";
import { messageOf } from "@afterloop/events";
import { freshen, unspool, warnOfStuckSpool } from "@afterloop/hooks";
import { tell } from "./output.js";
import { withFoldProgress } from "./progress.js";
import { usageError } from "./usage.js";

/** A process that exits cannot finish a fold or open a connection in the background, so it waits longer than the SDK does. */
export const PATIENCE_MS = 2000;

/** The flags that every command takes. */
export interface Globals {
  project?: string;
  data?: string;
  config?: string;
  json?: boolean;
  now?: number;
}

export function settingsFor({ project, data, config }: Globals, { isDirect = false } = {}): Settings {
  return loadSettings({ flags: { project, data, config }, isDirect });
}

export function isProjectNamed({ project }: Globals): boolean {
  return Boolean(project || process.env.AFTERLOOP_PROJECT?.trim());
}

export async function using<Kind extends App, Result>(
  opening: Promise<Kind>,
  work: (app: Kind) => Promise<Result>,
): Promise<Result> {
  const app = await opening;
  try {
    return await work(app);
  } finally {
    await app.close();
  }
}

export function withApp<Result>(options: Globals, work: (app: App) => Promise<Result>): Promise<Result> {
  return using(openApp(settingsFor(options), { patienceMs: PATIENCE_MS }), (app) =>
    work(app).finally(() => warnOfStuckSpool(app)),
  );
}

/** For a command that works on the log itself. With only a `url`, that would be some other, local log. */
export function withLog<Result>(options: Globals, work: (app: LocalApp) => Promise<Result>): Promise<Result> {
  const settings = settingsFor(options);
  const isDirect = Boolean(settings.url) && !settings.isLogWithheld;
  if (isDirect && !settings.streaming) {
    throw usageError(
      `this works on the log itself, which is at ${settings.url}, with that server's settings. Run it there; --data names an embedded log`,
    );
  }
  return using(openLocalApp(isDirect ? settingsFor(options, { isDirect }) : settings), work);
}

/** For a command whose own work stands even if the views cannot be brought up to date. */
export async function tryCatchUp(app: App, options?: CatchUp, work = catchUp): Promise<void> {
  try {
    await withFoldProgress((onProgress) => work(app, { ...options, onProgress }));
  } catch (error) {
    tell(`The views are behind the log: ${messageOf(error)}`);
  }
}

export function tryFreshen(app: App): Promise<void> {
  return tryCatchUp(app, {}, freshen);
}

async function catchUp(app: App, options?: CatchUp): Promise<void> {
  await unspool(app);
  await app.catchUp(options);
}
