import { projectName, storedName, timeField } from "@afterloop/events";
import { TIERS } from "@afterloop/tiers";
import { z } from "zod";
import { HttpError } from "./http-error.js";

const project = projectName.optional().describe("by default, the server's own");
const now = timeField.optional().describe("the clock to read by");

/** Each route's fields. The OpenAPI document is made from these. */
export const REQUESTS = {
  events: z.object({ project }),
  findings: z.object({ project, now }),
  lessons: z.object({
    project,
    stage: z.string().min(1),
    run: storedName.optional(),
    item: storedName.optional(),
    session: storedName.optional(),
    max_tokens: z.coerce.number().int().min(0).optional(),
    now,
  }),
  check: z.object({ project, command: z.string(), session: storedName.optional() }),
  route: z.object({
    project,
    text: z.string(),
    session: storedName,
    origin: z.string().optional(),
    pin: z.enum(TIERS).optional(),
    now,
  }),
};

/** A field may be in the query or the body. As in an event, null and an unset variable's blank mean absent. */
export function fieldsOf<Schema extends z.ZodObject>(
  schema: Schema,
  { query, body }: { query: unknown; body?: unknown },
): z.output<Schema> {
  const given = Object.entries({
    ...(query as object),
    ...(typeof body === "object" && !Array.isArray(body) && body),
  });
  const isAbsent = ([name, value]: [string, unknown]): boolean =>
    value === null || (value === "" && name !== "text" && name !== "command");
  const result = schema.safeParse(Object.fromEntries(given.filter((field) => !isAbsent(field))));
  if (result.success) return result.data;
  throw new HttpError(
    400,
    result.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "),
  );
}
