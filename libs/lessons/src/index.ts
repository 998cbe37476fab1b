export { EFFECTS_VIEWS, effectsProjection, sessionEffectsProjection } from "./effects.js";
export { type Served, withhold } from "./holdout.js";
export { describeInterval } from "./interval.js";
export { lessonsProjection, sessionLessonsProjection } from "./projection.js";
export { HEADING, type Lesson, type LessonsBlock, lessonExpiry, selectLessons } from "./select.js";
export { type LessonsSettings, lessonsSettings } from "./settings.js";
export { ERROR_CLASSES_VERSION, errorClassOf, isInterrupt, isTelling, isVerdict } from "./tool-errors.js";
export type { Effect, EffectsView } from "./trials.js";
export { type LessonsView, PIPELINE_VIEW, parseSignals, SESSION_VIEW, viewForStage } from "./view.js";
