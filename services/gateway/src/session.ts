// A browser keeps its token in a cookie that no script can read. So there is no session to store, and a token
// that is withdrawn stops working at once, on every replica.
import { demand, type LocalApp, tokenHolders } from "@afterloop/app";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { HttpError } from "./http-error.js";

const LIFETIME_S = 30 * 86_400;

/** A cookie is shared by all ports of a host, so its name has the port. */
const nameFor = ({ port }: FastifyRequest): string => `afterloop${port ?? ""}`;

export function sessionTokenOf(request: FastifyRequest): string | undefined {
  const value = new RegExp(`(?:^|; )${nameFor(request)}=([\\w-]+)`).exec(request.headers.cookie ?? "")?.[1];
  return value && Buffer.from(value, "base64url").toString();
}

function cookieOf(request: FastifyRequest, token: string): string {
  const secure = request.headers.origin?.startsWith("https:") ? "; Secure" : "";
  const value = Buffer.from(token).toString("base64url");
  return `${nameFor(request)}=${value}; Path=/; Max-Age=${token ? LIFETIME_S : 0}; HttpOnly; SameSite=Lax${secure}`;
}

export function serveSessions(server: FastifyInstance, app: LocalApp): void {
  const route = { config: { needsNoToken: true }, schema: { hide: true } };
  server.post<{ Body?: { token?: unknown } }>("/sign-in", route, (request, reply) => {
    const token = String(request.body?.token ?? "").trim();
    const holder = tokenHolders(app.settings)(token);
    if (!holder) throw new HttpError(401, "This server knows no such token.");
    demand(holder, "read");
    return reply.header("set-cookie", cookieOf(request, token)).send({});
  });
  server.post("/sign-out", route, (request, reply) =>
    reply.header("set-cookie", cookieOf(request, "")).send({}),
  );
}
