import { LIMITS } from "@afterloop/app";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { HttpError } from "./http-error.js";

/** Of each kind of request. */
export const MAX_IN_FLIGHT = 256;
/** Of telemetry exports, and webhooks past the usual limit. Their bodies may be twenty times as large. */
export const MAX_UPLOADS_IN_FLIGHT = 32;

type Kind = "reads by agents" | "other reads" | "writes" | "webhooks" | "large uploads";

function kindOf({ routeOptions: { config }, headers }: FastifyRequest): Kind | undefined {
  if (config.isProbe || config.scope === "metrics") return undefined;
  if (config.isSigned && Number(headers["content-length"]) <= LIMITS.bodyBytes) return "webhooks";
  if (config.signal || config.isSigned) return "large uploads";
  if (config.operation?.forAgents) return "reads by agents";
  return config.scope === "publish" || config.scope === "decide" ? "writes" : "other reads";
}

/** Agents' reads have room of their own, which one takes only once its body has arrived. */
export function admit(server: FastifyInstance): void {
  const inFlight = { "reads by agents": 0, "other reads": 0, writes: 0, webhooks: 0, "large uploads": 0 };
  const enter = (kind: Kind, reply: FastifyReply): void => {
    const room = kind === "large uploads" ? MAX_UPLOADS_IN_FLIGHT : MAX_IN_FLIGHT;
    if (inFlight[kind] >= room) throw new HttpError(429, `${room} ${kind} are under way; try again`);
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
