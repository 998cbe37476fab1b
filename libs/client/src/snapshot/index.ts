export { Snapshot } from "./file.js";
export { SnapshotKeeper } from "./keeper.js";
