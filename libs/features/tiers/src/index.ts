export { tiersFeature } from "./feature.js";
export { contextOf, parseHistory, type TierHistory, type TurnEvent, withEvent } from "./history.js";
export { historyView } from "./projection.js";
export { chooseTier, selectTier, type TierChoice, type TurnContext } from "./select.js";
export type { TiersSettings } from "./settings.js";
export { hasSideEffects, type ToolCall } from "./side-effects.js";
export { TIERS, type Tier } from "./tier.js";
export { startTurn, type Turn } from "./turn.js";
