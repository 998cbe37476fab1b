import { defineFeature } from "@afterloop/descriptors";
import { rulesPage } from "./page.js";
import { redirectsProjection } from "./projection.js";
import { ruleOperations } from "./rule-operations.js";
import { redirectsSettings } from "./settings.js";
import { readRules } from "./view.js";

export const redirectsFeature = defineFeature({
  name: "redirects",
  settings: { redirects: redirectsSettings },
  warnings: ({ redirects }) => redirects.rewrite.problems,
  projections: ({ redirects }) => [redirectsProjection(redirects)],
  operations: ruleOperations,
  pages: [rulesPage],
  annotations: async (context) =>
    (await readRules(context)).candidates.flatMap(({ mistake, id, status, before, after }) =>
      mistake ? { id: mistake, rule: { id, status, before, after } } : [],
    ),
});
