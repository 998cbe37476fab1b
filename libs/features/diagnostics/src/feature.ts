import { defineFeature } from "@afterloop/descriptors";
import { leverOverrides } from "./levers.js";
import { leversPage } from "./levers-page.js";
import { muteFinding, unmuteFinding } from "./mute-operations.js";
import { getFindings, getInsights } from "./operations.js";
import { diagnosticsPage } from "./page.js";
import { diagnosticsProjection } from "./projection.js";
import { diagnosticsSettings } from "./settings.js";

export const diagnosticsFeature = defineFeature({
  name: "diagnostics",
  settings: { diagnostics: diagnosticsSettings, levers: leverOverrides },
  projections: ({ diagnostics, levers }) => [diagnosticsProjection(diagnostics, levers)],
  operations: [getFindings, muteFinding, unmuteFinding, getInsights],
  pages: [diagnosticsPage, leversPage],
});
