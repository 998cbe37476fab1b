import { z } from "zod";
import { text } from "./fields.js";
import { scrub } from "./scrub.js";
import { compareText } from "./time.js";

const MAX_ATTRIBUTES = 50;
const MAX_TEXT_LENGTH = 1000;
const NAME = /^[a-z][\w.:/-]{0,63}$/i;

const boundedText = text(MAX_TEXT_LENGTH);

/** An attribute's name can mark its value as a secret, as in an assignment. */
function cleaned(name: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  const assignment = scrub(`${name}=${boundedText.parse(value)}`);
  return boundedText.parse(assignment.slice(assignment.indexOf("=") + 1));
}

/** In the order of their names, so that the same attributes give the same bytes. Null means absent. */
function normalised(value: unknown, context: z.RefinementCtx): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  const entries = Object.entries(value).filter(([, inner]) => inner !== null && inner !== undefined);
  const problem =
    (entries.length > MAX_ATTRIBUTES && `has more than ${MAX_ATTRIBUTES} entries`) ||
    (entries.some(([name]) => !NAME.test(name) || scrub(name) !== name) &&
      "has a name that is not a letter and then up to 63 letters, digits or _.:/-");
  if (problem) {
    context.issues.push({ code: "custom", message: problem, input: value });
    return z.NEVER;
  }
  return Object.fromEntries(
    entries.sort(([a], [b]) => compareText(a, b)).map(([name, inner]) => [name, cleaned(name, inner)]),
  );
}

/** A flat map of the producer's own fields. */
export const attributes = z.preprocess(
  normalised,
  z.record(z.string(), z.union([z.string(), z.number(), z.boolean()], "must be a string, number or boolean")),
);
