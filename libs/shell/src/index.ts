export { shellWord } from "./quote.js";
export { SHELL_VERSION, type Segment, segmentsOf, type Word } from "./segments.js";
export { layersOf } from "./wrappers.js";
