import { defineFeature } from "@afterloop/descriptors";
import { check, getGateRules } from "./gate-operations.js";
import { rulesPage } from "./page.js";
import { redirectsProjection } from "./projection.js";
import { ruleOperations } from "./rule-operations.js";
import { redirectsSettings } from "./settings.js";

export const redirectsFeature = defineFeature({
  name: "redirects",
  settings: { redirects: redirectsSettings },
  warnings: ({ redirects }) => redirects.rewrite.problems,
  projections: ({ redirects }) => [redirectsProjection(redirects)],
  operations: [...ruleOperations, check, getGateRules],
  pages: [rulesPage],
});
