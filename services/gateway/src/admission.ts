import type { Socket } from "node:net";
import { isOpenToAgents } from "@afterloop/app";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { discardBody } from "./body.js";
import { Connections } from "./connections.js";
import { Capacity, type Kind, SMALL_BYTES, Ticket } from "./ticket.js";

declare module "fastify" {
  interface FastifyRequest {
    ticket: Ticket;
  }
}

/** Requests that a client has sent on one connection without waiting for the answers. */
const MAX_PIPELINED = 32;
/** A client that reads none of a large answer for this long is cut off. */
const UNREAD_MS = 30_000;

function kindOf({ routeOptions: { config }, method, ticket }: FastifyRequest): Kind {
  if (ticket.bodyBytes > SMALL_BYTES) return "large uploads";
  if (config.operation && isOpenToAgents(config.operation)) return "reads by agents";
  return method === "POST" && config.scope !== "read" ? "writes" : "queries";
}

/** Gives each request a ticket, and runs every route's handler by it. Call it before any other hook or route is added. */
export function admit(server: FastifyInstance): void {
  const capacity = new Capacity();
  const { lines } = capacity;
  const connections = new Connections();
  const openTickets = new WeakMap<Socket, Set<Ticket>>();

  /** An answer that waits behind another hears nothing when the connection closes, so that closes them all. */
  function ticketsOn(socket: Socket): Set<Ticket> {
    const known = openTickets.get(socket);
    if (known) return known;
    const tickets = new Set<Ticket>();
    openTickets.set(socket, tickets);
    socket.once("close", () => {
      for (const ticket of tickets) ticket.close();
    });
    return tickets;
  }

  server.server.on("connection", (socket) => {
    connections.noteUse(socket, "");
    lines.noteConnection();
  });
  server.decorateRequest("ticket");
  server.addHook("onRequest", (request, reply, next) => {
    const { socket } = request.raw;
    const tickets = ticketsOn(socket);
    if (tickets.size === MAX_PIPELINED) socket.destroy();
    if (socket.destroyed) return void reply.hijack();
    const ticket = new Ticket(capacity);
    request.ticket = ticket;
    tickets.add(ticket);
    reply.raw.once("close", () => {
      tickets.delete(ticket);
      ticket.close();
    });
    next();
  });
  // The token has been checked by now, and the body is still unread.
  server.addHook("preParsing", ({ ticket, caller, raw }, _reply, _payload, next) => {
    ticket.holder = caller?.id ?? "";
    connections.noteUse(raw.socket, ticket.holder);
    next();
  });
  server.addHook("onRoute", (route) => {
    // A probe must answer however full the server is, and costs next to nothing.
    if (route.config?.isProbe) return;
    const { handler } = route;
    route.handler = function (request, reply) {
      return request.ticket.run(kindOf(request), async () => {
        if (typeof request.body === "function") request.body = await request.body();
        return handler.call(this, request, reply);
      });
    };
  });
  // Refused requests wait their turn too, so that a flood of them cannot hold up other callers.
  server.addHook("onError", async ({ ticket }) => lines.wait(`refusals ${ticket?.holder}`));
  server.addHook("onSend", ({ ticket, raw }, reply, payload, next) => {
    ticket?.endWork();
    if (!raw.complete) discardBody(raw);
    const size = typeof payload === "string" || Buffer.isBuffer(payload) ? Buffer.byteLength(payload) : 0;
    if (size > SMALL_BYTES && reply.statusCode === 200 && !ticket.isClosed) {
      ticket.hold(size);
      reply.raw.setTimeout(UNREAD_MS);
    }
    next();
  });
}
