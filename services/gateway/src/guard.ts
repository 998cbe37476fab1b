import { isIP } from "node:net";
import { type AppOperation, type Caller, demand, type LocalApp, scopeNeeded } from "@afterloop/app";
import type { Signal } from "@afterloop/app/telemetry";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { HttpError } from "./http-error.js";
import { sessionTokenOf } from "./session.js";
import type { Tokens } from "./tokens.js";

declare module "fastify" {
  interface FastifyRequest {
    caller: Caller;
  }
  interface FastifyContextConfig {
    /** By default `read`, so that a new route is not open to every token. */
    scope?: Caller["scopes"][number] | "any";
    /** A supervisor's probes carry no token and any Host, and learn nothing of a project. */
    isProbe?: boolean;
    /** Its body is signed, which takes the place of a token and of the Host check. */
    isSigned?: boolean;
    /** It is how a browser comes by one. */
    needsNoToken?: boolean;
    operation?: AppOperation;
    /** Of a route that speaks OTLP. */
    signal?: Signal;
  }
}

/** Runs before a body is read. Each operation then checks the project too. */
export function guard(server: FastifyInstance, app: LocalApp, tokens: Tokens): void {
  server.decorateRequest("caller");
  server.addHook("onRequest", (request, _, next) => {
    const { isProbe, isSigned, needsNoToken, operation, scope = "read" } = request.routeOptions.config;
    if (isProbe || isSigned) return next();
    checkHost(request, app.settings.allowed_hosts);
    checkOrigin(request);
    if (needsNoToken) return next();
    const caller = tokens.callerOf(tokenOf(request));
    if (scope !== "any" && !request.is404) demand(caller, operation ? scopeNeeded(caller, operation) : scope);
    request.caller = caller;
    next();
  });
}

/** A page can point a name of its own at this machine, but not an address. */
function checkHost({ hostname }: FastifyRequest, allowed: string[]): void {
  const name = hostname.toLowerCase().replace(/^\[|\]$/g, "");
  if (name === "localhost" || isIP(name) || allowed.includes(name)) return;
  throw new HttpError(403, "this Host is not allowed; add it to AFTERLOOP_ALLOWED_HOSTS");
}

/** Another site may link to the dashboard, and do nothing else. */
function checkOrigin({ headers, host, routeOptions }: FastifyRequest): void {
  const { origin, "sec-fetch-site": site = "none" } = headers;
  const isForeign =
    origin !== undefined && !(URL.canParse(origin) && new URL(origin).host === host.toLowerCase());
  const isEmbedded = routeOptions.url?.startsWith("/v1/") && site !== "none" && site !== "same-origin";
  if (isForeign || isEmbedded)
    throw new HttpError(403, "a page from another origin may not call the gateway");
}

/** From the header, also as a password; or else from signing in. */
function tokenOf(request: FastifyRequest): string {
  const { headers } = request;
  if (!headers.authorization) return sessionTokenOf(request) ?? "";
  const [, scheme = "", value = ""] = /^(bearer|basic) +(\S+)$/i.exec(headers.authorization) ?? [];
  return /^basic$/i.test(scheme)
    ? Buffer.from(value, "base64")
        .toString()
        .replace(/^[^:]*:/, "")
    : value;
}
