export { failureBody, successBody } from "./answers.js";
export { eventOf } from "./events.js";
export { OTLP_LIMITS } from "./limits.js";
export { type Entry, readRequest } from "./request.js";
export { ENCODINGS, type Encoding, SIGNALS, type Signal } from "./signals.js";
