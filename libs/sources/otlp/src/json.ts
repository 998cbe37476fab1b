import { malformed, OTLP_LIMITS, tooLarge } from "./limits.js";

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Buffer.from('"\\,[]{}');

export function parseJson(body: Uint8Array): unknown {
  checkLimits(body);
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    throw malformed("it is not one valid JSON value");
  }
}

/** `JSON.parse` cannot be stopped, and would take seconds and a gigabyte for a body full of `{},`. */
function checkLimits(body: Uint8Array): void {
  let values = 0;
  let depth = 0;
  for (let at = 0; at < body.length; at++) {
    const byte = body[at];
    if (byte === QUOTE) {
      for (at++; at < body.length && body[at] !== QUOTE; at++) if (body[at] === BACKSLASH) at++;
    } else if (byte === CLOSE_LIST || byte === CLOSE_MAP) {
      depth--;
    } else if (byte === OPEN_LIST || byte === OPEN_MAP || byte === COMMA) {
      if (++values > OTLP_LIMITS.values) throw tooLarge("values");
      if (byte !== COMMA && ++depth > OTLP_LIMITS.nesting)
        throw malformed(`it nests more than ${OTLP_LIMITS.nesting} deep`);
    }
  }
}
