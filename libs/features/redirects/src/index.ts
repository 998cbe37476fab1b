export { decisionEvent, ruleFromExample } from "./decisions.js";
export { errorSourceOf } from "./errors.js";
export { redirectsFeature } from "./feature.js";
export { checkCommand, type GateRule, type GateVerdict, parseDenyRules, plainRules } from "./gate.js";
export { check, getGateRules, judge } from "./gate-operations.js";
export { readRewrites } from "./rewrites.js";
export { approveRule, graduateRule, listRules, rejectRule } from "./rule-operations.js";
export type { RedirectsSettings } from "./settings.js";
export { RULES_VIEW, rulesOf } from "./view.js";
