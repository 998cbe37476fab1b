import { defineFeature } from "@afterloop/descriptors";
import { knowledgePage } from "./knowledge-page.js";
import { dismissFact, getRetro, searchKnowledge } from "./operations.js";
import { retroProjection } from "./projection.js";
import { retroPage } from "./retro-page.js";
import { retroSettings } from "./settings.js";

export const retroFeature = defineFeature({
  name: "retro",
  settings: { retro: retroSettings },
  isEnabled: ({ retro }) => retro.enabled,
  projections: ({ retro }) => [retroProjection(retro)],
  operations: [getRetro, dismissFact, searchKnowledge],
  pages: [retroPage, knowledgePage],
});
