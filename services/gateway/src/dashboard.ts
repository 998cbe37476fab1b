import { type Backend, listProjects, Reports } from "@afterloop/client/internal";
import { digest } from "@afterloop/events";
import { FILES, projectFolder, renderFile } from "@afterloop/site";
import type { FastifyInstance } from "fastify";

export interface DashboardOptions {
  now?: number;
  notice?: string;
}

/** The same paths as in an export. The top ones show the configured project, or the first that has data. */
export function serveDashboard(
  app: FastifyInstance,
  backend: Backend,
  { now, notice }: DashboardOptions,
): void {
  for (const route of ["/", "/:file", "/projects/:slug/:file"]) {
    app.get<{ Params: { slug?: string; file?: string } }>(route, async ({ params, headers }, reply) => {
      const file = params.file || "index.html";
      if (!FILES.includes(file)) return reply.callNotFound();
      const own = backend.settings.project;
      const known = await listProjects(backend);
      const projects = known.length > 0 ? known : [own];
      const home = projects.includes(own) ? own : (projects[0] as string);
      const folder = params.slug === undefined ? "" : `projects/${params.slug}/`;
      const project = folder ? projects.find((one) => projectFolder(one) === folder) : home;
      if (project === undefined) return reply.callNotFound();

      const text = await renderFile(
        { home, projects, live: true, notice },
        folder,
        file,
        new Reports(backend, project, now),
      );
      const etag = `"${digest(text, 24)}"`;
      reply.headers({
        etag,
        "cache-control": "no-cache",
        "content-type": `${file.endsWith(".json") ? "application/json" : "text/html"}; charset=utf-8`,
        "x-content-type-options": "nosniff",
        "x-frame-options": "DENY",
      });
      return headers["if-none-match"] === etag ? reply.code(304).send() : text;
    });
  }
}
