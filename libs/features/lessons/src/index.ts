export { lessonsFeature } from "./feature.js";
export { deliver, type Served } from "./holdout.js";
export { currentLessons, effectsTable, getEffects, getLessons } from "./operations.js";
export { HEADING, type Lesson } from "./select.js";
export type { LessonsSettings } from "./settings.js";
export { viewForStage } from "./view.js";
