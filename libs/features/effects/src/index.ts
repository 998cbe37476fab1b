import type { AdviceSettings } from "@afterloop/advice";
import { defineFeature } from "@afterloop/descriptors";
import { renderEffectsCard } from "./card.js";
import { effectFindings } from "./findings.js";
import { getEffects } from "./operation.js";
import { effectsProjection, readAnnotations, sessionEffectsProjection } from "./projections.js";

export { VerdictBadge } from "./card.js";
export { describeInterval } from "./interval.js";
export { effectsTable, getEffects, pooled } from "./operation.js";
export { describePooled, pool } from "./pooling.js";
export { readEffects } from "./projections.js";

export const effectsFeature = defineFeature<AdviceSettings>({
  name: "effects",
  projections: () => [effectsProjection(), sessionEffectsProjection()],
  operations: [getEffects],
  cards: { "lessons.html": renderEffectsCard },
  annotations: readAnnotations,
  findings: async (context) => ({ findings: await effectFindings(context) }),
});
