import type { Rule } from "../rule.js";
import {
  autofixIneffective,
  codegenBlocked,
  flaky,
  runsFailed,
  stageFailures,
  stageRejects,
} from "./execution.js";
import { escalations, reviewStuck } from "./items.js";
import { llmFallbacks, rateLimitWaits } from "./models.js";
import { reviewCoverage, reviewDuplicates, reviewWithheld } from "./review.js";
import { costGrowth, duration } from "./trends.js";

export const RULES: readonly Rule[] = [
  runsFailed,
  stageFailures,
  stageRejects,
  flaky,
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
