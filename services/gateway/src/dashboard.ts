import type { LocalApp } from "@afterloop/app";
import { digest } from "@afterloop/events";
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { prepareFailure } from "./http-error.js";
import { Dashboard, refusalPage } from "./pages.js";
import { sessionTokenOf } from "./session.js";

export interface DashboardOptions {
  now?: number;
  notice?: string;
}

type Request = FastifyRequest<{ Params: { slug?: string; file?: string }; Querystring: object }>;

const folderOf = ({ params }: Request): string =>
  params.slug === undefined ? "" : `projects/${encodeURIComponent(params.slug)}/`;
const fileOf = ({ params }: Request): string => params.file || "index.html";

function asFile(reply: FastifyReply, file: string): FastifyReply {
  return reply.headers({
    // A stored page would be shown by Back, even after signing out.
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "content-type": `${file.endsWith(".html") ? "text/html" : "application/json"}; charset=utf-8`,
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
  });
}

/** A browser that has not signed in yet has done nothing wrong, and is not told of headers. */
function explain(message: string, request: Request, reply: FastifyReply): string {
  return reply.statusCode === 401 && !sessionTokenOf(request) ? "" : message;
}

/** The same paths as in an export. */
export function serveDashboard(server: FastifyInstance, app: LocalApp, options: DashboardOptions): void {
  const dashboard = new Dashboard(app, options);
  const route = {
    config: { scope: "read" as const },
    schema: { hide: true },
    async errorHandler(error: FastifyError, request: Request, reply: FastifyReply) {
      const failure = prepareFailure(error, reply, app.logger);
      const file = fileOf(request);
      const body = file.endsWith(".html")
        ? await refusalPage(reply.statusCode, explain(failure.message, request, reply), folderOf(request))
        : failure;
      return asFile(reply, file).send(body);
    },
  };
  for (const url of ["/", "/:file", "/projects/:slug/:file"]) {
    server.get(url, route, async (request: Request, reply) => {
      const { caller, headers } = request;
      const file = fileOf(request);
      const query = Object.fromEntries(
        Object.entries(request.query as object).map(([name, value]) => [name, String(value)]),
      );
      const isSignedIn = sessionTokenOf(request) !== undefined;
      const page = await dashboard.page({ folder: folderOf(request), file, query, caller, isSignedIn });
      if ("redirect" in page) return reply.redirect(page.redirect);
      const etag = `"${digest(page.text, 24)}"`;
      asFile(reply, file).header("etag", etag);
      return headers["if-none-match"] === etag ? reply.code(304).send() : page.text;
    });
  }
}
