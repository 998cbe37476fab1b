export { Analyst, endpointOf } from "./analyst.js";
export { watch } from "./watch.js";
