import { type LocalApp, livePage } from "@afterloop/app";
import { digest } from "@afterloop/events";
import type { FastifyInstance } from "fastify";

export interface DashboardOptions {
  now?: number;
  notice?: string;
}

/** The same paths as in an export. */
export function serveDashboard(
  server: FastifyInstance,
  app: LocalApp,
  { now, notice }: DashboardOptions,
): void {
  const options = { config: { scope: "read" as const }, schema: { hide: true } };
  for (const route of ["/", "/:file", "/projects/:slug/:file"]) {
    server.get<{ Params: { slug?: string; file?: string } }>(
      route,
      options,
      async ({ params, headers, caller }, reply) => {
        const file = params.file || "index.html";
        const folder = params.slug === undefined ? "" : `projects/${params.slug}/`;
        const text = await livePage(app, caller, { folder, file, now, notice });
        if (text === undefined) return reply.callNotFound();
        const etag = `"${digest(text, 24)}"`;
        reply.headers({
          etag,
          "cache-control": "private, no-cache",
          "content-type": `${file.endsWith(".json") ? "application/json" : "text/html"}; charset=utf-8`,
          "x-content-type-options": "nosniff",
          "x-frame-options": "DENY",
        });
        return headers["if-none-match"] === etag ? reply.code(304).send() : text;
      },
    );
  }
}
