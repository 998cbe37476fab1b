import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Reports } from "@afterloop/client/internal";
import { AfterloopError, messageOf } from "@afterloop/events";
import { FILES, renderFile } from "./files.js";
import { folderOf, type Site } from "./site.js";

/** Its presence says that the files of an export in this folder may be replaced. */
const MARKER = ".afterloop-export";

const PROJECT_FOLDER = /^[a-z0-9-]*[0-9a-f]{12}$/;

/**
 * Nothing is replaced until every file is written. Each then takes its place in one rename, and is
 * whole without the others, so a reader never meets a missing or half-written page.
 */
export async function exportSite(
  target: string,
  site: Site,
  reportsOf: (project: string) => Reports,
): Promise<void> {
  try {
    await claim(target);
    const staging = await mkdtemp(join(target, `${MARKER}-`));
    try {
      const folders = site.projects.map((project) => folderOf(site, project));
      for (const project of site.projects) {
        const [folder, reports] = [folderOf(site, project), reportsOf(project)];
        await mkdir(join(staging, folder), { recursive: true });
        for (const file of FILES)
          await writeFile(join(staging, folder, file), await renderFile(site, folder, file, reports));
      }
      for (const path of folders.flatMap((folder) => FILES.map((file) => folder + file))) {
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

async function claim(target: string): Promise<void> {
  if (existsSync(join(target, MARKER))) return;
  const taken = [...FILES, "projects"].find((name) => existsSync(join(target, name)));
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
