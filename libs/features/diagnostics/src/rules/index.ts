import type { Rule } from "../rule.js";
import { autofixIneffective, codegenBlocked, runsFailed, stageFailures } from "./execution.js";
import { escalations, reviewStuck } from "./items.js";
import { llmFallbacks, rateLimitWaits } from "./models.js";
import { reviewCoverage, reviewDuplicates, reviewWithheld } from "./review.js";
import { costGrowth, duration } from "./trends.js";

export const RULES: readonly Rule[] = [
  runsFailed,
  stageFailures,
  escalations,
  reviewWithheld,
  reviewCoverage,
  reviewDuplicates,
  reviewStuck,
  autofixIneffective,
  codegenBlocked,
  llmFallbacks,
  rateLimitWaits,
  duration,
  costGrowth,
];
