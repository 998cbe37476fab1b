export { catchUp, rebuild } from "./catch-up.js";
export { checkHealth, type Health } from "./health.js";
export { allProjections, listProjects } from "./projections.js";
export { persist, runProjections } from "./supervisor.js";
