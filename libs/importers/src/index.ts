export { readDocument } from "./document.js";
export { type Imported, readEvents, readLive } from "./read.js";
