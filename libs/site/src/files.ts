import type { Reports } from "@afterloop/client/internal";
import { renderPage } from "./layout.js";
import { PAGES } from "./pages/index.js";
import type { Site } from "./site.js";

const FINDINGS = "findings.json";

/** What each project's folder holds. */
export const FILES = [...PAGES.map(({ file }) => file), FINDINGS];

export async function renderFile(
  site: Site,
  folder: string,
  file: string,
  reports: Reports,
): Promise<string> {
  const page = PAGES.find((one) => one.file === file);
  return page
    ? renderPage(site, folder, page, reports)
    : `${JSON.stringify(await reports.findings(), null, 2)}\n`;
}
