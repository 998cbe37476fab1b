export {
  type Advice,
  adviceIdFor,
  type Briefing,
  HEADING,
  inOrderFor,
  type Lesson,
  mistakeIdIn,
  NO_BRIEFING,
  whereSeen,
  writeBlock,
} from "./advice.js";
export { applyAdvice, type Moment, type Outcome, type Situation } from "./apply.js";
export { mistakeBehind, readBriefing, type Wanted } from "./briefing.js";
export {
  ADVICE_VIEW,
  byPrecedence,
  DECISIONS,
  type Decision,
  decision,
  isAuthentic,
  readDecisions,
  signedPayload,
} from "./decisions.js";
export { deliveryEvents, type Recorded, readDelivery } from "./delivery.js";
export { trialIdOf } from "./holdout.js";
export {
  byWorth,
  type Evidence,
  type Example,
  estimateWorth,
  MAX_SENTENCE_LENGTH,
  mayPropose,
  type Proposal,
  type RaisedProposal,
  summarise,
  weeklyTrend,
} from "./proposal.js";
export { type Annotation, isRecurring, isWaiting, listMistakes, type Mistake } from "./proposal-list.js";
export type { AdviceSettings, LessonsSettings } from "./reader.js";
export { checkCommand, type GateVerdict, mayMatch, plainRules, type Rule } from "./rules/check.js";
export { BUNDLE, type Pattern, scopeOf, spliceFor } from "./rules/pattern.js";
export { readRewrites } from "./rules/rewrites.js";
export { parseRules, RULES_VIEW, ruleAsAdvice } from "./rules/stored.js";
export { type LessonsView, PIPELINE_VIEW, SESSION_VIEW, type Signal, signalsIn } from "./signals.js";
