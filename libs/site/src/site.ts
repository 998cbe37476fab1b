import type { Page } from "@afterloop/descriptors";
import { digest } from "@afterloop/events";

export interface Site {
  /** The project whose pages are at the top. */
  home: string;
  /** All of them, `home` too. */
  projects: string[];
  /** In the order of the navigation. */
  pages: readonly Page[];
  live?: boolean;
  /** Shown on every page. */
  notice?: string;
}

/** A project's name may hold anything, so its folder is named by its plain letters and a digest. */
export function projectFolder(project: string): string {
  const letters = project.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return `projects/${[...letters, ""].join("-").slice(0, 40)}${digest(project, 12)}/`;
}

/** The live site's home can change, so its links always name the project. */
export function folderOf(site: Omit<Site, "pages">, project: string): string {
  return project === site.home && !site.live ? "" : projectFolder(project);
}
