import type { Backend } from "@afterloop/client/internal";
import { AfterloopError, messageOf } from "@afterloop/events";
import Fastify from "fastify";
import { type DashboardOptions, serveDashboard } from "./dashboard.js";

const DEFAULT_PORT = 4680;

export interface Gateway {
  url: string;
  close(): Promise<void>;
}

/** If the default port is taken, any free one is used, so that several servers can share a machine. */
export async function startGateway(
  backend: Backend,
  options: DashboardOptions & { port?: number } = {},
): Promise<Gateway> {
  const { host } = backend.settings;
  const { port = backend.settings.port } = options;
  const app = Fastify({ forceCloseConnections: true });
  app.get("/healthz", () => ({ ok: true }));
  serveDashboard(app, backend, options);
  try {
    const url = await app.listen({ host, port }).catch((error) => {
      if (error.code !== "EADDRINUSE" || port !== DEFAULT_PORT) throw error;
      return app.listen({ host, port: 0 });
    });
    return { url, close: () => app.close() };
  } catch (error) {
    throw new AfterloopError("INVALID_SETTINGS", `cannot listen on ${host}:${port}: ${messageOf(error)}`);
  }
}
