export { contextOf, parseHistory, type TurnEvent, withEvent } from "./history.js";
export { historyView, tiersProjection } from "./projection.js";
export { ROUTING_VIEW, type RoutingView } from "./routing.js";
export { chooseTier, selectTier, type TierChoice, type TurnContext } from "./select.js";
export { type TiersSettings, tiersSettings } from "./settings.js";
export { hasSideEffects, type ToolCall } from "./side-effects.js";
export { TIERS, type Tier } from "./tier.js";
export { startTurn, type Turn } from "./turn.js";
