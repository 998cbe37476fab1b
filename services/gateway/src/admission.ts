import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { HttpError } from "./http-error.js";

/** Of each kind of request. */
export const MAX_IN_FLIGHT = 256;

type Kind = "reads by agents" | "other reads" | "writes";

function kindOf({ routeOptions: { config } }: FastifyRequest): Kind | undefined {
  if (config.isProbe || config.scope === "metrics") return undefined;
  if (config.operation?.forAgents) return "reads by agents";
  return config.scope === "publish" || config.scope === "decide" ? "writes" : "other reads";
}

/** Agents' reads have room of their own, which one takes only once its body has arrived. */
export function admit(server: FastifyInstance): void {
  const inFlight = { "reads by agents": 0, "other reads": 0, writes: 0 };
  const enter = (kind: Kind, reply: FastifyReply): void => {
    if (inFlight[kind] >= MAX_IN_FLIGHT)
      throw new HttpError(429, `${MAX_IN_FLIGHT} ${kind} are under way; try again`);
    if (reply.raw.closed) return;
    inFlight[kind]++;
    reply.raw.once("close", () => inFlight[kind]--);
  };
  server.addHook("onRequest", (request, reply, next) => {
    const kind = kindOf(request);
    if (kind && kind !== "reads by agents") enter(kind, reply);
    next();
  });
  server.addHook("preHandler", (request, reply, next) => {
    if (kindOf(request) === "reads by agents") enter("reads by agents", reply);
    next();
  });
}
