export { persist, runProjections } from "./supervisor.js";
