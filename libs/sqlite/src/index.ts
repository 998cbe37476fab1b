export { openExistingStore } from "./existing.js";
export { openForeignDatabase } from "./foreign.js";
export { openSqlite } from "./open.js";
