export { openExistingStore } from "./existing.js";
export { openSqlite } from "./open.js";
export { isReadOnly } from "./private-copy.js";
