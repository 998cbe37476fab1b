export { exportSite } from "./export.js";
export { FILES, renderFile } from "./files.js";
export { projectFolder, type Site } from "./site.js";
