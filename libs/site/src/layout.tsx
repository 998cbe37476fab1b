/// <reference path="./assets.d.ts" />
import { createHash } from "node:crypto";
import type { Context, Page } from "@afterloop/descriptors";
import { render } from "preact-render-to-string";
import script from "../browser/main.ts?raw";
import style from "../browser/style.css?raw";
import { Time } from "./parts.js";
import { folderOf, type Site } from "./site.js";

const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** Each page holds its own style and script, and may load or run nothing else. */
const HEAD = `<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; style-src ${hashOf(style)}; script-src ${hashOf(script)}">
<link rel="icon" href="data:,"><style>${style}</style><script>${script}</script>`;

/** `folder` is where the page is served from, which its links are relative to. */
export async function renderPage(site: Site, folder: string, page: Page, context: Context): Promise<string> {
  const up = "../".repeat(folder.split("/").length - 1);
  const body = (
    <body>
      <a class="skip" href="#content">
        Skip to content
      </a>
      <header class="side">
        <div>
          <span class="brand">
            <svg
              width="20"
              height="20"
              viewBox="0 0 20 20"
              fill="none"
              stroke="currentColor"
              stroke-width="2.4"
              stroke-linecap="round"
              stroke-linejoin="round"
              aria-hidden="true"
            >
              <path d="M17 11a7 7 0 1 1-2-6l2 2m0-4v4h-4" />
            </svg>
            Afterloop
          </span>
          <button type="button" id="theme" aria-label="Switch between light and dark">
            <svg width="16" height="16" viewBox="0 0 16 16" aria-hidden="true">
              <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.5" />
              <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />
            </svg>
          </button>
          <details class="switcher" id="switcher">
            <summary>{context.project}</summary>
            <nav aria-label="Projects">
              {site.projects.map((project) => (
                <a
                  key={project}
                  href={up + folderOf(site, project) + page.file}
                  aria-current={project === context.project || undefined}
                >
                  {project}
                </a>
              ))}
            </nav>
          </details>
          <nav class="pages" aria-label="Pages">
            {site.pages.map(({ file, title }) => (
              <a key={file} href={file} aria-current={file === page.file ? "page" : undefined}>
                {title}
              </a>
            ))}
          </nav>
        </div>
      </header>
      <main id="content">
        <header>
          <div>
            <h1>{page.title}</h1>
            <p class="muted">{page.lead}</p>
          </div>
          <p class="freshness">
            {site.live ? (
              <>
                <span class="link-up">Live</span>
                <span class="link-down">Not updating; trying again</span>
              </>
            ) : (
              <>
                As of <Time at={context.now} exact />
              </>
            )}
          </p>
        </header>
        {site.notice && <p class="notice">{site.notice}</p>}
        {await page.render(context)}
      </main>
    </body>
  );
  const title = render(
    <title>
      {page.title} · {context.project} · Afterloop
    </title>,
  );
  return `<!doctype html>\n<html lang="en"${site.live ? " data-live" : ""}><head>${HEAD}${title}</head>${render(body)}</html>\n`;
}
