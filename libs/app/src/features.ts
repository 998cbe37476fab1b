import { alertsFeature } from "@afterloop/alerts";
import type { Feature } from "@afterloop/descriptors";
import { diagnosticsFeature, ownRuleFeatures } from "@afterloop/diagnostics";
import { lessonsFeature } from "@afterloop/lessons";
import { mistakesFeature } from "@afterloop/mistakes";
import { redirectsFeature } from "@afterloop/redirects";
import { retroFeature } from "@afterloop/retro";
import { tiersFeature } from "@afterloop/tiers";
import { coreFeature, eventsFeature, leversFeature } from "./core.js";

/** A new feature is one more line here. Pages and commands appear in this order. */
export const FEATURES: readonly Feature[] = [
  coreFeature,
  mistakesFeature,
  diagnosticsFeature,
  ...ownRuleFeatures,
  alertsFeature,
  leversFeature,
  lessonsFeature,
  redirectsFeature,
  tiersFeature,
  retroFeature,
  eventsFeature,
];
