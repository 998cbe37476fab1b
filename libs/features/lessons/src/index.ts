export { type Advised, adviceFor } from "./advise.js";
export { effectsOf } from "./effects.js";
export { lessonsFeature } from "./feature.js";
export { deliver, type Served } from "./holdout.js";
export { currentLessons, effectsTable, getEffects, getLessons, pooled, verdict } from "./operations.js";
export { describePooled, pool } from "./pooling.js";
export { HEADING, type Lesson } from "./select.js";
export type { LessonsSettings } from "./settings.js";
export { viewForStage } from "./view.js";
