export type { Rule } from "./candidates.js";
export { decisionEvent, ruleFromExample } from "./decisions.js";
export type { ToolErrorsView } from "./errors.js";
export {
  checkCommand,
  type GateRule,
  type GateVerdict,
  parseDenyRules,
  type RewriteEntry,
  rewriteRules,
} from "./gate.js";
export { scopeOf } from "./pattern.js";
export { redirectsProjection } from "./projection.js";
export { redirectsSettings } from "./settings.js";
export { type Candidate, NO_RULES, RULES_VIEW, type RulesView, TOOL_ERRORS_VIEW } from "./view.js";
