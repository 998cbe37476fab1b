export {
  type Context,
  defineFeature,
  defineOperation,
  type Feature,
  type Page,
} from "@afterloop/descriptors";
export { AfterloopError, type ErrorCode, type EventInput } from "@afterloop/events";
export type { Advised, Lesson, Served as LessonsBlock } from "@afterloop/lessons";
export { defineProjection } from "@afterloop/projection";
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
  type TurnUsage,
} from "@afterloop/tiers";
export { z } from "zod";
export type { FailedCall, LessonsRequest, Loop, RouteOptions } from "./api.js";
export { type ConnectOptions, connect } from "./connect.js";
export { ui } from "./ui.js";
