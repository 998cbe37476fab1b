import { findingsFile } from "@afterloop/diagnostics";
import { EVENT_TYPES, isInternal, jsonSchemaOf } from "@afterloop/events";
import { TIERS } from "@afterloop/tiers";
import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { LIMITS } from "./body.js";
import { MAX_IN_FLIGHT } from "./guard.js";
import { REQUESTS } from "./requests.js";

const ANSWERS = {
  events: z.object({ accepted: z.int(), rejected: z.literal(0) }),
  lessons: z.object({
    lessons: z.array(z.object({ id: z.string(), count: z.int(), text: z.string() })),
    text: z.string(),
    held_out: z.array(z.string()).optional(),
  }),
  check: z.object({
    decision: z.enum(["pass", "deny", "rewrite"]),
    command: z.string().optional(),
    rule: z.string().optional(),
    reason: z.string().optional(),
  }),
  route: z.object({ tier: z.enum(TIERS), intrinsic_tier: z.enum(TIERS), rule: z.string(), turn: z.string() }),
  ready: z.object({ ready: z.boolean(), problems: z.array(z.string()) }),
  failure: z.looseObject({ code: z.string(), message: z.string() }),
};

const FAILURES = {
  400: "Invalid input. Nothing was published.",
  401: "The token is missing or wrong.",
  403: "A foreign Host or Origin, or an event type that only Afterloop writes.",
  413: `Over ${LIMITS.bodyBytes} bytes or ${LIMITS.events} events.`,
  415: "The body is not JSON or NDJSON.",
  429: `${MAX_IN_FLIGHT} requests are under way.`,
  503: "A server is away. Some events may be durable: retry with the same ids.",
};

const json = (schema: object): object => ({ "application/json": { schema } });
const ref = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
const schemaOf = (type: z.ZodType): z.core.JSONSchema.JSONSchema => ({
  ...z.toJSONSchema(type),
  $schema: undefined,
});

function operation(summary: string, answer: z.ZodType, more: object): object {
  const failures = Object.entries(FAILURES).map(([status, description]) => [
    status,
    { description, content: json(ref("Failure")) },
  ]);
  return {
    summary,
    ...more,
    responses: {
      200: { description: "Done.", content: json(schemaOf(answer)) },
      ...Object.fromEntries(failures),
    },
  };
}

function inQuery(type: z.ZodType): object {
  const { properties = {}, required = [] } = schemaOf(type);
  return {
    parameters: Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "query",
      required: required.includes(name),
      schema,
    })),
  };
}

function inBody(type: z.ZodType): object {
  return {
    requestBody: { required: true, content: json({ ...schemaOf(type), additionalProperties: true }) },
  };
}

/** An event as a producer may write it: the gateway fills in its project, id and time. */
function eventSchemas(): object[] {
  const time = { type: ["string", "integer"], description: "ISO 8601 with an offset, or epoch milliseconds" };
  return EVENT_TYPES.filter((type) => !isInternal(type)).map((type) => {
    const { properties = {}, required = [] } = jsonSchemaOf(type);
    return {
      title: type,
      type: "object",
      properties: { ...properties, time, ...("started_at" in properties && { started_at: time }) },
      required: required.filter((name) => !["project", "id", "time"].includes(name)),
    };
  });
}

export function openApiDocument(): object {
  const events = {
    ...json({ oneOf: [ref("Event"), { type: "array", items: ref("Event"), maxItems: LIMITS.events }] }),
    "application/x-ndjson": { schema: { type: "string", description: "One event a line." } },
  };
  const readiness = { content: json(schemaOf(ANSWERS.ready)) };
  return {
    openapi: "3.1.0",
    info: { title: "Afterloop", version: manifest.version, description: manifest.description },
    security: [{ token: [] }, {}],
    paths: {
      "/v1/events": {
        post: operation("Publish events; 200 means that all are durable", ANSWERS.events, {
          ...inQuery(REQUESTS.events),
          requestBody: { required: true, content: events },
        }),
      },
      "/v1/lessons": {
        get: operation("The block of lessons for a prompt", ANSWERS.lessons, inQuery(REQUESTS.lessons)),
      },
      "/v1/findings": { get: operation("findings.json", findingsFile, inQuery(REQUESTS.findings)) },
      "/v1/check": {
        post: operation("Ask the gate about a shell command", ANSWERS.check, inBody(REQUESTS.check)),
      },
      "/v1/route": {
        post: operation("Pick and record a turn's model tier", ANSWERS.route, inBody(REQUESTS.route)),
      },
      "/healthz": { get: { security: [], responses: { 200: { description: "The process runs." } } } },
      "/readyz": {
        get: {
          security: [],
          responses: {
            200: { description: "Caught up or moving.", ...readiness },
            503: { description: "Stalled, or a server is away.", ...readiness },
          },
        },
      },
      "/metrics": { get: { responses: { 200: { description: "Prometheus text." } } } },
    },
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { Event: { oneOf: eventSchemas() }, Failure: schemaOf(ANSWERS.failure) },
    },
  };
}
