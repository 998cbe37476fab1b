import { timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import type { Settings } from "@afterloop/config";
import { digest } from "@afterloop/events";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { HttpError } from "./http-error.js";

export const MAX_IN_FLIGHT = 256;

/** A supervisor's probes carry no token and any Host, and learn nothing of a project. */
const PROBES = ["/healthz", "/readyz"];

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

/** Runs before a body is read. */
export function guard(app: FastifyInstance, { token, allowed_hosts }: Settings): void {
  let inFlight = 0;
  app.addHook("onRequest", async (request, reply) => {
    if (PROBES.includes(request.routeOptions.url ?? "")) return;
    checkHost(request, allowed_hosts);
    checkOrigin(request);
    if (
      token &&
      !timingSafeEqual(Buffer.from(digest(tokenOf(request), 64)), Buffer.from(digest(token, 64)))
    ) {
      reply.header(
        "www-authenticate",
        request.url.startsWith("/v1/") ? "Bearer" : 'Basic realm="Afterloop: the token is the password"',
      );
      throw new HttpError(401, "send the gateway's token as Authorization: Bearer <token>");
    }
    if (request.routeOptions.url === "/metrics") return;
    if (inFlight >= MAX_IN_FLIGHT)
      throw new HttpError(429, `${MAX_IN_FLIGHT} requests are under way; try again`);
    inFlight++;
    reply.raw.once("close", () => inFlight--);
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

/** A browser cannot be asked for a bearer token, so it sends the same one as a password. */
function tokenOf({ headers }: FastifyRequest): string {
  const [, scheme = "", value = ""] = /^(bearer|basic) +(\S+)$/i.exec(headers.authorization ?? "") ?? [];
  return /^basic$/i.test(scheme)
    ? Buffer.from(value, "base64")
        .toString()
        .replace(/^[^:]*:/, "")
    : value;
}
