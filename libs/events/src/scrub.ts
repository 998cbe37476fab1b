// Every pattern of the scrubber must stay linear: it starts at a literal, and each repeat is bounded,
// or ends the match, or stops at a character that the next attempt would have to begin with.
import { NAME_HINT, redactNamed } from "./scrub/names.js";
import { namesProgram, redactArguments } from "./scrub/programs.js";
import { redactShapes, SHAPE_HINT } from "./scrub/shapes.js";
import { feedsReader, redactInput } from "./scrub/stdin.js";
import { redactStructured } from "./scrub/structures.js";

export { REDACTED } from "./scrub/spans.js";

const HINT = new RegExp(`${NAME_HINT.source}|${SHAPE_HINT}`, "i");

const MAX_PASSES = 4;

function isSuspect(text: string): boolean {
  return HINT.test(text) || namesProgram(text) || feedsReader(text);
}

function redact(text: string): string {
  return redactInput(redactArguments(redactStructured(redactNamed(redactShapes(text)))));
}

/** Agents repeat their commands, and every consumer checks every record again. */
const knownClean = new Set<string>();
const MAX_KNOWN_CLEAN = 10_000;
const MAX_KNOWN_LENGTH = 200;

/**
 * Replaces secrets with `[redacted]`, in time linear in the text. Quotes are kept, so a shell
 * command or JSON document parses as before, and scrubbing the result again changes nothing.
 */
export function scrub(text: string): string {
  if (knownClean.has(text) || !isSuspect(text)) return text;
  const scrubbed = redactAll(text);
  if (scrubbed === text && text.length <= MAX_KNOWN_LENGTH) {
    if (knownClean.size === MAX_KNOWN_CLEAN) knownClean.clear();
    knownClean.add(text);
  }
  return scrubbed;
}

function redactAll(text: string): string {
  let current = text;
  // One replacement can complete another rule's context, so rules run until the text settles.
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const next = redact(current);
    if (next === current) break;
    current = next;
  }
  return current;
}
