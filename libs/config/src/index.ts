export { VARIABLES } from "./environment.js";
export { unresolvedLevers } from "./levers.js";
export { loadSettings, type Settings, type Sources } from "./settings.js";
