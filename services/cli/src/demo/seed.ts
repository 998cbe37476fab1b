import { rmSync } from "node:fs";
import { join } from "node:path";
import type { App, Settings } from "@afterloop/app";
import { getRetro } from "@afterloop/retro";
import { tellAnalyses } from "./items.js";
import { tellPipeline } from "./pipeline.js";
import { tellSessions } from "./sessions.js";
import { Story } from "./story.js";
import { tellTurns } from "./turns.js";

/** An empty folder of its own, and no server: the log only grows, and generated events have no place in a real one. */
export function demoSettings(own: Settings): Settings {
  const data = join(own.data, "afterloop.db-demo");
  rmSync(data, { recursive: true, force: true });
  const settings: Settings = {
    ...own,
    project: "demo/shop",
    data,
    host: "127.0.0.1",
    url: undefined,
    isLogWithheld: false,
    withheld: [],
    streaming: undefined,
    token: undefined,
    tokens: [],
    reload: () => settings,
  };
  return settings;
}

/** Publishes and folds a generated month. Resolves to the number of events. */
export async function seedDemo(app: App): Promise<number> {
  const story = new Story(Date.now());
  const fold = async (from: number): Promise<void> => {
    await app.append(app.publisher.parse(story.events.slice(from), app.settings.project));
    await app.catchUp();
  };
  for (const tell of [tellPipeline, tellSessions, tellTurns]) tell(story);
  await fold(0);
  const told = story.events.length;
  tellAnalyses(story, (await app.call(getRetro, {})).items);
  await fold(told);
  return story.events.length;
}
