export { type Imported, readEvents, readLive } from "./read.js";
