import type { Page } from "@afterloop/descriptors";
import { AfterloopError, projectName } from "@afterloop/events";
import { folderOf, projectFolder, type Site } from "@afterloop/site";
import { z } from "zod";
import { type Caller, coversAll, demand } from "../access.js";
import { type AppContext, defineAppOperation } from "../context.js";
import type { LocalApp } from "../local/app.js";
import { projectNames } from "../operations/projects.js";
import type { Settings } from "../settings/settings.js";

const FINDINGS = "findings.json";

function pagesOf({ features }: Settings): Page[] {
  return features.flatMap(({ pages = [] }) => pages);
}

/** What each project's folder holds. */
function filesOf(settings: Settings): string[] {
  return [...pagesOf(settings).map(({ file }) => file), FINDINGS];
}

async function renderFile(
  site: Omit<Site, "pages">,
  folder: string,
  file: string,
  context: AppContext,
): Promise<string> {
  const pages = pagesOf(context.app.settings);
  const page = pages.find((one) => one.file === file);
  if (!page) return `${JSON.stringify(await context.findings(), null, 2)}\n`;
  // It holds the style and the script, which an agent's process has no use for.
  const { renderPage } = await import("@afterloop/site/layout");
  return renderPage({ ...site, pages }, folder, page, context);
}

export const renderPages = defineAppOperation({
  name: "pages",
  summary: "render a project's pages for a static export",
  scope: "read",
  command: false,
  input: z.object({
    home: projectName.describe("the project whose pages are at the top of the export"),
    projects: z.array(projectName).describe("all that the export holds"),
    notice: z.string().max(500).optional().describe("shown on every page"),
  }),
  output: z.object({ files: z.record(z.string(), z.string()) }),
  async run({ home, projects, notice }, context) {
    const site = { home, projects, notice };
    const files: Record<string, string> = {};
    for (const file of filesOf(context.app.settings))
      files[file] = await renderFile(site, folderOf(site, context.project), file, context);
    return { files };
  },
});

export interface PageRequest {
  /** "" or `projects/<slug>/`. The top shows the configured project, or the first that has data. */
  folder: string;
  file: string;
  now?: number;
  notice?: string;
}

/** A file of the live dashboard, which names no project but the caller's. Undefined if there is none. */
export async function livePage(
  app: LocalApp,
  caller: Caller,
  { folder, file, now, notice }: PageRequest,
): Promise<string | undefined> {
  if (!filesOf(app.settings).includes(file)) return undefined;
  demand(caller, "read");
  const own = app.settings.project;
  const known = await projectNames(app.backend, caller);
  const projects = known.length > 0 ? known : [own];
  const home = projects.includes(own) ? own : (projects[0] as string);
  const project = folder ? projects.find((one) => projectFolder(one) === folder) : home;
  if (project === undefined && coversAll(caller)) return undefined;
  if (project === undefined) throw new AfterloopError("FORBIDDEN", "this is none of the token's projects");
  const context = app.contextOf({ name: "dashboard", scope: "read" }, { project, now }, { caller });
  return renderFile({ home, projects, live: true, notice }, folder, file, context);
}
