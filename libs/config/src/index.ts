export { VARIABLES } from "./environment.js";
export { loadSettings, type Settings, type Sources } from "./settings.js";
