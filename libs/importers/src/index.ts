export { bounded, readDocument } from "./document.js";
export { type Fields, fieldsOf, stringOf, textOf } from "./fields.js";
export type { Bytes } from "./lines.js";
export { type Imported, type Rejection, readEvents, readLive } from "./read.js";
export type { Harness, HookInput, Source } from "./source.js";
export { type ToolCall, toolEvent } from "./tool-calls.js";
export { Transcript } from "./transcript.js";
export { readValues } from "./values.js";
