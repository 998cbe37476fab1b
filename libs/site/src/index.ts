export { folderOf, projectFolder, type Site } from "./site.js";
