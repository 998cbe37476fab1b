export { lessonsProjection } from "./projection.js";
export { HEADING, type Lesson, type LessonsBlock, selectLessons } from "./select.js";
export { type LessonsSettings, lessonsSettings } from "./settings.js";
export { type LessonsView, PIPELINE_VIEW, parseSignals, viewForStage } from "./view.js";
