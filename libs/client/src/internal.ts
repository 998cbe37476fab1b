// For Afterloop's own services. The public SDK is index.ts.
export { type Backend, openBackend } from "./backend.js";
export { createLoop, createLoops, type Loops } from "./loop.js";
export { allProjections, knownProjections, listProjects } from "./projections.js";
export { Reports } from "./reports.js";
