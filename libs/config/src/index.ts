export { VARIABLES } from "./environment.js";
export { unresolvedLevers } from "./levers.js";
export { locate } from "./locate.js";
export { overruledWarning } from "./overruled.js";
export { loadSettings, type Settings } from "./settings.js";
export { type GateSettings, gateSettings, projectAt } from "./unchecked.js";
