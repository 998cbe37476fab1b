export { asServed, catchUp, rebuild } from "./catch-up.js";
export { countEvents, erase } from "./erase.js";
export { checkHealth, type Health } from "./health.js";
export { type Readiness, readinessProbe } from "./readiness.js";
export { foldVariants, verifyAll, withScratchStore } from "./scratch.js";
export { persist, runProjections } from "./supervisor.js";
