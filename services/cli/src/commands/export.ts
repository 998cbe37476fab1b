import { resolve } from "node:path";
import { exportSite, listProjects } from "@afterloop/app";
import { counted } from "@afterloop/events";
import { type Globals, tryFreshen, withApp } from "../context.js";
import { report } from "../output.js";
import { warnOfLevers } from "./findings.js";

export function run(options: Globals, dir: string): Promise<number> {
  return withApp(options, async (app) => {
    warnOfLevers(app);
    await tryFreshen(app);
    const home = app.settings.project;
    const others = options.project ? [] : (await app.call(listProjects, {})).projects;
    const projects = [...new Set([home, ...others.map(({ project }) => project)])];
    await exportSite(app, dir, { home, projects }, options.now);
    const index = resolve(dir, "index.html");
    report(options, { index, projects }, `Exported ${counted(projects.length, "project")}. Open ${index}`);
    return 0;
  });
}
