import { scoreOf } from "./score.js";
import { DEFAULT_TIERS, type TiersSettings } from "./settings.js";
import { higher, type Tier } from "./tier.js";
import { isAcknowledgement, isResearchQuestion } from "./wording.js";

export interface TurnContext {
  /** Floors apply to a user's message only. The default is `"user"`. */
  origin?: string;
  threadEstablished?: boolean;
  /** The highest tier that the latest turns earned on their own. */
  recentMaxTier?: Tier;
  activeSubagent?: boolean;
  /** Overrides everything. */
  pin?: Tier;
}

export type TierRule =
  | "score-band"
  | "active-thread-floor"
  | "active-subagent-floor"
  | "research-question-floor"
  | "inherited-tier"
  | "trivial-ack"
  | "fixed";

export interface TierChoice {
  tier: Tier;
  /** Before inheritance and any pin. It is what later turns inherit. */
  intrinsicTier: Tier;
  /** The last rule that raised the tier. */
  rule: TierRule;
}

/** The cheapest tier that a turn can safely use, by the default settings. */
export function selectTier(text: string, context: TurnContext = {}): TierChoice {
  return chooseTier(text, context, DEFAULT_TIERS);
}

export function chooseTier(text: string, context: TurnContext, settings: TiersSettings): TierChoice {
  const pin = context.pin ?? settings.pin;
  const choice = unpinned(text, context, settings);
  return pin ? { ...choice, tier: pin, rule: "fixed" } : choice;
}

function unpinned(text: string, context: TurnContext, settings: TiersSettings): TierChoice {
  const { origin = "user", threadEstablished, activeSubagent, recentMaxTier = "low" } = context;
  const score = scoreOf(text, origin === "user", settings);
  const band =
    (score <= settings.low_ceiling && "low") || (score <= settings.balanced_ceiling && "balanced") || "high";
  if (origin !== "user") return { tier: band, intrinsicTier: band, rule: "score-band" };
  if (isAcknowledgement(text)) return { tier: band, intrinsicTier: band, rule: "trivial-ack" };

  const floor =
    band === "low" &&
    ((threadEstablished && settings.thread_floor && "active-thread-floor") ||
      (activeSubagent && "active-subagent-floor") ||
      (isResearchQuestion(text) && "research-question-floor"));
  const intrinsicTier = floor ? "balanced" : band;
  const tier = higher(intrinsicTier, recentMaxTier);
  return { tier, intrinsicTier, rule: tier === intrinsicTier ? floor || "score-band" : "inherited-tier" };
}
