import { type LocalApp, readinessProbe } from "@afterloop/app";
import { AfterloopError, messageOf } from "@afterloop/events";
import { type Projection, withDeadline } from "@afterloop/projection";
import Fastify, { type FastifyInstance } from "fastify";
import { admit } from "./admission.js";
import { serveApi } from "./api.js";
import { readBodies } from "./body.js";
import { MAX_CONNECTIONS } from "./connections.js";
import { type DashboardOptions, serveDashboard } from "./dashboard.js";
import { serveGitHub } from "./github.js";
import { guard } from "./guard.js";
import { answerErrors } from "./http-error.js";
import { Metrics } from "./metrics.js";
import { serveMonitoring } from "./monitoring.js";
import { describeRoutes } from "./openapi.js";
import { serveSessions, withoutPrivateFolder } from "./session.js";
import { serveTelemetry } from "./telemetry.js";
import { Tokens } from "./tokens.js";

const DEFAULT_PORT = 4680;
const REQUEST_TIMEOUT_MS = 30_000;

export interface Gateway {
  url: string;
  /** Signs a browser in. There is none if the settings have tokens. */
  link?: string;
  metrics: Metrics;
  /** Answers the requests that are under way, and takes no more. */
  close(): Promise<void>;
}

/** `projections` gives those that this process answers for in /readyz and /metrics. */
export async function startGateway(
  app: LocalApp,
  projections: () => Projection[],
  options: DashboardOptions & { host?: string; port?: number; isDemo?: boolean } = {},
): Promise<Gateway> {
  const { settings, logger, backend } = app;
  const { host = settings.host, port = settings.port } = options;
  const tokens = new Tokens(app);
  const server = Fastify({
    forceCloseConnections: "idle",
    requestTimeout: REQUEST_TIMEOUT_MS,
    rewriteUrl: withoutPrivateFolder,
  });
  const metrics = new Metrics();
  backend.onCommit = metrics.onCommit;

  answerErrors(server, logger);
  admit(server);
  guard(server, app, tokens);
  readBodies(server);
  server.addHook("onResponse", ({ routeOptions }, reply, next) => {
    metrics.countRequest(routeOptions.url ?? "unknown", reply.statusCode);
    next();
  });
  await describeRoutes(server);
  serveMonitoring(server, metrics, readinessProbe(backend, projections));
  serveApi(server, app);
  serveTelemetry(server, app, metrics);
  serveGitHub(server, app, metrics);
  serveSessions(server, tokens);
  serveDashboard(server, app, options);

  const url = await listen(server, host, port);
  // Real events must not end up in the demo's log.
  const stopSharing = tokens.areConfigured || options.isDemo ? undefined : tokens.shareLocally(url);
  return {
    url,
    link: tokens.areConfigured ? undefined : tokens.signInLink(url),
    metrics,
    async close() {
      stopSharing?.();
      // A connection that has just been answered is idle too.
      const sweep = setInterval(() => server.server.closeIdleConnections(), 100);
      await withDeadline(
        server.close(),
        settings.publishTimeoutMs,
        () => void server.server.closeAllConnections(),
      );
      clearInterval(sweep);
    },
  };
}

/** If the default port is taken, any free one is used, so that several servers can share a machine. */
async function listen(server: FastifyInstance, host: string, port: number): Promise<string> {
  try {
    return await server.listen({ host, port, backlog: MAX_CONNECTIONS });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE" && port === DEFAULT_PORT)
      return listen(server, host, 0);
    throw new AfterloopError("INVALID_SETTINGS", `cannot listen on ${host}:${port}: ${messageOf(error)}`);
  }
}
