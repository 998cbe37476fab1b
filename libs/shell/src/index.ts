export { shellWord } from "./quote.js";
export { type Segment, SHELL_VERSION, segmentsOf, type Word } from "./segments.js";
export { layersOf } from "./wrappers.js";
