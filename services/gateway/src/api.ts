import { type Backend, type Loops, Reports } from "@afterloop/client/internal";
import { type Event, isInternal, messageOf, parseLive } from "@afterloop/events";
import type { FastifyInstance } from "fastify";
import { LIMITS } from "./body.js";
import { HttpError } from "./http-error.js";
import { fieldsOf, REQUESTS } from "./requests.js";

const ERRORS_SHOWN = 20;

export function serveApi(app: FastifyInstance, backend: Backend, loops: Loops): void {
  app.post("/v1/events", async ({ query, body }) => {
    const { project = backend.settings.project } = fieldsOf(REQUESTS.events, { query });
    const events = eventsIn(Array.isArray(body) ? body : [body], project);
    await loops.publish(events);
    return { accepted: events.length, rejected: 0 };
  });

  app.get("/v1/lessons", async (request) => {
    const { project, max_tokens: maxTokens, ...rest } = fieldsOf(REQUESTS.lessons, request);
    const { lessons, text, heldOut } = await loops.of(project).lessons({ ...rest, maxTokens });
    return { lessons, text, held_out: heldOut };
  });

  app.get("/v1/findings", async (request) => {
    const { project, now } = fieldsOf(REQUESTS.findings, request);
    return new Reports(backend, project, now).findings();
  });

  app.post("/v1/check", (request) => {
    const { project, command, session } = fieldsOf(REQUESTS.check, request);
    return loops.of(project).checkCommand(command, { session });
  });

  app.post("/v1/route", async (request) => {
    const { project, text, ...options } = fieldsOf(REQUESTS.route, request);
    const { id, tier, intrinsicTier, rule } = await loops.of(project).route(text, options);
    return { tier, intrinsic_tier: intrinsicTier, rule, turn: id };
  });
}

/** All or none, so that the status alone says what is durable. */
function eventsIn(inputs: unknown[], project: string): Event[] {
  if (inputs.length > LIMITS.events) throw new HttpError(413, `a request may hold ${LIMITS.events} events`);
  const events: Event[] = [];
  const errors: { index: number; message: string }[] = [];
  for (const [index, input] of inputs.entries()) {
    try {
      events.push(parseLive(input, { project, now: Date.now() }));
    } catch (error) {
      errors.push({ index, message: messageOf(error) });
    }
  }
  const internal = events.find(({ type }) => isInternal(type));
  if (internal) throw new HttpError(403, `only Afterloop's own commands write ${internal.type}`);
  if (!errors[0]) return events;
  const details = {
    code: "INVALID_EVENT",
    accepted: 0,
    rejected: errors.length,
    errors: errors.slice(0, ERRORS_SHOWN),
  };
  throw new HttpError(400, `nothing was published: ${errors[0].message}`, details);
}
