export { FLEET_FILE, projectFolder, rootFrom, type Site } from "./site.js";
