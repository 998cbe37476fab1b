import { resolve } from "node:path";
import { listProjects, Reports } from "@afterloop/client/internal";
import { counted } from "@afterloop/events";
import { exportSite } from "@afterloop/site";
import { type Globals, withReports } from "../context.js";
import { warnOfLevers } from "../levers.js";
import { report } from "../output.js";

export function run(options: Globals, dir: string): Promise<number> {
  return withReports(options, async ({ project: home, now, settings }, backend) => {
    warnOfLevers(settings);
    const projects = [...new Set([home, ...(options.project ? [] : await listProjects(backend))])];
    await exportSite(dir, { home, projects }, (project) => new Reports(backend, project, now));
    const index = resolve(dir, "index.html");
    report(options, { index, projects }, `Exported ${counted(projects.length, "project")}. Open ${index}`);
    return 0;
  });
}
