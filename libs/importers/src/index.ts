export { claudeCall, claudeOutcome } from "./claude-code.js";
export { bounded, readDocument } from "./document.js";
export { type Imported, readEvents, readLive } from "./read.js";
export { readRolloutTail } from "./rollout-tail.js";
