export { AfterloopError, type ErrorCode, type EventInput } from "@afterloop/events";
export type { Lesson, LessonsBlock } from "@afterloop/lessons";
export type { GateVerdict } from "@afterloop/redirects";
export {
  hasSideEffects,
  selectTier,
  type Tier,
  type TierChoice,
  type ToolCall,
  type Turn,
  type TurnContext,
} from "@afterloop/tiers";
export type { LessonsRequest, Loop, RouteOptions } from "./api.js";
export { type ConnectOptions, connect } from "./connect.js";
