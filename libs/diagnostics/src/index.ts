export { effectFindings } from "./effects.js";
export {
  type Finding,
  type FindingsFile,
  type FindingsView,
  findingsFile,
  type Lever,
  rankOf,
  SEVERITIES,
  type Severity,
} from "./findings.js";
export { draftInsights, parseFindings } from "./insights.js";
export { leverOf, leverOverrides, REQUIREMENTS, WITHOUT_LEVER, whyNoLever } from "./levers.js";
export { ACTIVITY_VIEW, type ActivityView, diagnosticsProjection, FINDINGS_VIEW } from "./projection.js";
export { findingsReport, VIEW_IN_DOUBT } from "./report.js";
export { isPerStage } from "./rule.js";
export { RULES } from "./rules/index.js";
export { diagnosticsSettings } from "./settings.js";
