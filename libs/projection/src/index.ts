export { asOf, foldUpTo } from "./aside.js";
export {
  defineProjection,
  type Key,
  key,
  type Projection,
  type ReadableState,
  type State,
  type View,
} from "./contract.js";
export { closeDeadLetters, listDeadLetters, placeOf, retryDeadLetters } from "./dead-letters.js";
export { withDeadline } from "./deadline.js";
export type { Logger, Ports } from "./lane.js";
export {
  type Batch,
  type Extent,
  type FollowOptions,
  type Log,
  type LogReader,
  type LogRecord,
  type LogTopic,
  type NewRecord,
  publish,
} from "./log.js";
export { type CatchUpOptions, Runner } from "./runner.js";
export { scan } from "./scan.js";
export type { DeadLetter } from "./screen.js";
export { type ProjectionStatus, statusOf } from "./status.js";
export { type Change, type Checkpoint, type LaneId, lanesOf, type Store, type ViewId } from "./store.js";
export { type Verification, verify } from "./verify.js";
