export { openExistingStore } from "./existing.js";
export { openSqlite } from "./open.js";
