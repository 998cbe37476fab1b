import { isIP } from "node:net";
import {
  type AppOperation,
  type Caller,
  demand,
  type LocalApp,
  owner,
  type Settings,
  tokenHolders,
} from "@afterloop/app";
import type { Signal } from "@afterloop/app/telemetry";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { HttpError } from "./http-error.js";
import { sessionTokenOf } from "./session.js";

declare module "fastify" {
  interface FastifyRequest {
    caller: Caller;
  }
  interface FastifyContextConfig {
    /** Without one, any token will do. */
    scope?: Caller["scopes"][number];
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

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

export function hasTokens({ token, tokens }: Settings): boolean {
  return token !== undefined || tokens.length > 0;
}

/** Runs before a body is read. Each operation then checks the project too. */
export function guard(server: FastifyInstance, app: LocalApp): void {
  const anyone = owner("anonymous");
  let known = { settings: app.settings, holderOf: tokenHolders(app.settings) };
  // Removing the last token from the file must not open the gateway.
  let needsToken = hasTokens(app.settings);

  server.decorateRequest("caller");
  server.addHook("onRequest", (request, reply, next) => {
    const { isProbe, isSigned, needsNoToken, scope } = request.routeOptions.config;
    if (isProbe || isSigned) return next();
    const { settings } = app;
    if (known.settings !== settings) {
      known = { settings, holderOf: tokenHolders(settings) };
      needsToken ||= hasTokens(settings);
    }
    checkHost(request, settings.allowed_hosts);
    checkOrigin(request);
    if (needsNoToken) return next();
    const caller = needsToken ? known.holderOf(tokenOf(request)) : anyone;
    if (!caller) {
      reply.header("www-authenticate", "Bearer");
      throw new HttpError(401, "send a token as Authorization: Bearer <token>");
    }
    if (scope) demand(caller, scope);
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
  const [, scheme = "", value = ""] = /^(bearer|basic) +(\S+)$/i.exec(headers.authorization ?? "") ?? [];
  return /^basic$/i.test(scheme)
    ? Buffer.from(value, "base64")
        .toString()
        .replace(/^[^:]*:/, "")
    : value;
}
