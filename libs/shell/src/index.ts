export { shellWord } from "./quote.js";
export { type Segment, segmentsOf, type Word } from "./segments.js";
export { layersOf } from "./wrappers.js";
