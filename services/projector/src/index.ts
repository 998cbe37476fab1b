export { catchUp, rebuild } from "./catch-up.js";
export { checkHealth, type Health } from "./health.js";
export { allProjections, listProjects } from "./projections.js";
export { type Readiness, readinessProbe } from "./readiness.js";
export { foldVariants, verifyAll, withScratchStore } from "./scratch.js";
export { persist, runProjections } from "./supervisor.js";
