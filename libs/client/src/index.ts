export { AfterloopError, type ErrorCode, type EventInput } from "@afterloop/events";
export type { Lesson, LessonsBlock } from "@afterloop/lessons";
export type { GateVerdict } from "@afterloop/redirects";
export type { LessonsRequest, Loop } from "./api.js";
export { type ConnectOptions, connect } from "./connect.js";
