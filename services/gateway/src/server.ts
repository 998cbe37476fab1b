import { type Backend, createLoops } from "@afterloop/client/internal";
import { AfterloopError, messageOf } from "@afterloop/events";
import { type Projection, withDeadline } from "@afterloop/projection";
import { readinessProbe } from "@afterloop/projector";
import Fastify, { type FastifyInstance } from "fastify";
import { serveApi } from "./api.js";
import { readBodies } from "./body.js";
import { type DashboardOptions, serveDashboard } from "./dashboard.js";
import { guard, isLoopback } from "./guard.js";
import { answerErrors } from "./http-error.js";
import { Metrics } from "./metrics.js";
import { openApiDocument } from "./openapi.js";

const DEFAULT_PORT = 4680;
const REQUEST_TIMEOUT_MS = 30_000;
const MAX_CONNECTIONS = 2048;

export interface Gateway {
  url: string;
  metrics: Metrics;
  /** Answers the requests that are under way, and takes no more. */
  close(): Promise<void>;
}

/** `projections` are those that this process answers for in /readyz and /metrics. */
export async function startGateway(
  backend: Backend,
  projections: Projection[],
  options: DashboardOptions & { host?: string; port?: number } = {},
): Promise<Gateway> {
  const { settings, logger } = backend;
  const { host = settings.host, port = settings.port } = options;
  if (!settings.token && !isLoopback(host)) {
    throw new AfterloopError(
      "INVALID_SETTINGS",
      `${host} is not loopback, so the gateway needs a token; set AFTERLOOP_TOKEN`,
    );
  }
  const app = Fastify({ forceCloseConnections: "idle", requestTimeout: REQUEST_TIMEOUT_MS });
  app.server.maxConnections = MAX_CONNECTIONS;
  const [metrics, probe] = [new Metrics(), readinessProbe(backend, projections)];
  const loops = createLoops({
    ...backend,
    ports: async () => ({ ...(await backend.ports()), onCommit: metrics.onCommit }),
  });

  answerErrors(app, logger);
  guard(app, settings);
  readBodies(app);
  app.addHook("onResponse", async ({ routeOptions }, reply) =>
    metrics.countRequest(routeOptions.url ?? "unknown", reply.statusCode),
  );
  app.get("/healthz", () => ({ ok: true }));
  app.get("/readyz", async (_, reply) => {
    const { ready, problems } = await probe();
    return reply.code(ready ? 200 : 503).send({ ready, problems });
  });
  app.get("/metrics", async (_, reply) =>
    reply.type("text/plain; version=0.0.4").send(await metrics.render(await probe())),
  );
  app.get("/openapi.json", openApiDocument);
  serveApi(app, backend, loops);
  serveDashboard(app, backend, options);

  return {
    url: await listen(app, host, port),
    metrics,
    async close() {
      // A connection that has just been answered is idle too.
      const sweep = setInterval(() => app.server.closeIdleConnections(), 100);
      await withDeadline(app.close(), settings.publishTimeoutMs, () => void app.server.closeAllConnections());
      clearInterval(sweep);
      await loops.close();
    },
  };
}

/** If the default port is taken, any free one is used, so that several servers can share a machine. */
async function listen(app: FastifyInstance, host: string, port: number): Promise<string> {
  try {
    return await app.listen({ host, port });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE" && port === DEFAULT_PORT)
      return listen(app, host, 0);
    throw new AfterloopError("INVALID_SETTINGS", `cannot listen on ${host}:${port}: ${messageOf(error)}`);
  }
}
