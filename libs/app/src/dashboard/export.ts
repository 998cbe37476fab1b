import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { AfterloopError, messageOf } from "@afterloop/events";
import { folderOf, type Site } from "@afterloop/site";
import type { App } from "../app.js";
import { renderPages } from "./pages.js";

/** Its presence says that the files of an export in this folder may be replaced. */
const MARKER = ".afterloop-export";

const FILE_NAME = /^[a-z\d-]+\.(html|json)$/;
const PROJECT_FOLDER = /^[a-z0-9-]*[0-9a-f]{12}$/;

/**
 * Nothing is replaced until every file is written. Each then takes its place in one rename, and is
 * whole without the others, so a reader never meets a missing or half-written page.
 */
export async function exportSite(
  app: App,
  target: string,
  site: Omit<Site, "pages">,
  now = Date.now(),
): Promise<void> {
  const filesOf = async (project: string): Promise<[name: string, text: string][]> => {
    const { files } = await app.call(renderPages, { ...site, project, now });
    // The names may come from a server.
    return Object.entries(files).filter(([name]) => FILE_NAME.test(name));
  };
  try {
    const homeFiles = await filesOf(site.home);
    await claim(
      target,
      homeFiles.map(([name]) => name),
    );
    const staging = await mkdtemp(join(target, `${MARKER}-`));
    try {
      const folders = site.projects.map((project) => folderOf(site, project));
      const paths: string[] = [];
      for (const project of site.projects) {
        const folder = folderOf(site, project);
        await mkdir(join(staging, folder), { recursive: true });
        for (const [name, text] of project === site.home ? homeFiles : await filesOf(project)) {
          await writeFile(join(staging, folder, name), text);
          paths.push(folder + name);
        }
      }
      for (const path of paths) {
        await mkdir(dirname(join(target, path)), { recursive: true });
        await rename(join(staging, path), join(target, path));
      }
      await removeOtherProjects(target, folders);
    } finally {
      await rm(staging, { recursive: true, force: true });
    }
  } catch (error) {
    if (error instanceof AfterloopError) throw error;
    throw new AfterloopError("CANNOT_WRITE", `cannot export to ${target}: ${messageOf(error)}`);
  }
}

async function claim(target: string, files: string[]): Promise<void> {
  if (existsSync(join(target, MARKER))) return;
  const taken = [...files, "projects"].find((name) => existsSync(join(target, name)));
  if (taken) throw new Error(`it holds ${taken}, which no export wrote; choose another folder`);
  await mkdir(target, { recursive: true });
  await writeFile(join(target, MARKER), "");
}

async function removeOtherProjects(target: string, folders: string[]): Promise<void> {
  if (!existsSync(join(target, "projects"))) return;
  for (const name of await readdir(join(target, "projects"))) {
    if (PROJECT_FOLDER.test(name) && !folders.includes(`projects/${name}/`))
      await rm(join(target, "projects", name), { recursive: true });
  }
}
