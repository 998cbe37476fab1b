import { defineFeature } from "@afterloop/descriptors";
import { effectsProjection, sessionEffectsProjection } from "./effects.js";
import { lessonFindings } from "./findings.js";
import { getEffects, getLessons } from "./operations.js";
import { lessonsPage } from "./page.js";
import { lessonsProjection, sessionLessonsProjection } from "./projection.js";
import { lessonsSettings } from "./settings.js";

export const lessonsFeature = defineFeature({
  name: "lessons",
  settings: { lessons: lessonsSettings },
  projections: ({ lessons }) => [
    lessonsProjection(lessons),
    sessionLessonsProjection(lessons),
    effectsProjection(),
    sessionEffectsProjection(),
  ],
  operations: [getLessons, getEffects],
  pages: [lessonsPage],
  findings: lessonFindings,
});
