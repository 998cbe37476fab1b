export { openForeignDatabase } from "./foreign.js";
export { openSqlite } from "./open.js";
