export { AfterloopError, type ErrorCode, type EventInput } from "@afterloop/events";
export type { Lesson, Served as LessonsBlock } from "@afterloop/lessons";
export type { GateVerdict } from "@afterloop/redirects";
export type { Fact } from "@afterloop/retro";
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
