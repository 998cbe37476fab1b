import { requestIn } from "./request.js";
import { scoreOf } from "./score.js";
import { DEFAULT_TIERS, type TiersSettings } from "./settings.js";
import { higher, type Tier } from "./tier.js";
import { isAcknowledgement, isResearchQuestion } from "./wording.js";
import { asksForChange, isInAnotherLanguage, isRiskyWork } from "./work.js";

export interface TurnContext {
  /** Floors apply to a user's message only. The default is `"user"`. */
  origin?: string;
  threadEstablished?: boolean;
  /** The highest tier that the latest turns earned on their own. */
  recentMaxTier?: Tier;
  activeSubagent?: boolean;
  /** The assistant has just asked something, so that "ok" asks for work. */
  afterQuestion?: boolean;
  /** Overrides everything. */
  pin?: Tier;
}

export type TierRule =
  | "score-band"
  | "active-thread-floor"
  | "active-subagent-floor"
  | "research-question-floor"
  | "risky-work-floor"
  | "change-request-floor"
  | "other-language-floor"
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

/** A number that rises with difficulty, and the tier that it alone would give. */
export type Scorer = (text: string, isUser: boolean) => { score: number; band: Tier };

export function bandOf(score: number, lowCeiling: number, balancedCeiling: number): Tier {
  return (score <= lowCeiling && "low") || (score <= balancedCeiling && "balanced") || "high";
}

export function builtInScorer(settings: TiersSettings): Scorer {
  return (text, isUser) => {
    const score = scoreOf(text, isUser, settings);
    return { score, band: bandOf(score, settings.low_ceiling, settings.balanced_ceiling) };
  };
}

/** The cheapest tier that a turn can safely use, by the default settings. */
export function selectTier(text: string, context: TurnContext = {}): TierChoice {
  const { tier, intrinsicTier, rule } = chooseTier(text, context, DEFAULT_TIERS);
  return { tier, intrinsicTier, rule };
}

export function chooseTier(
  message: string,
  context: TurnContext,
  settings: TiersSettings,
  scorer = builtInScorer(settings),
): TierChoice & { score: number } {
  const { origin = "user", pin = settings.pin } = context;
  const text = origin === "user" ? requestIn(message) : message;
  const { score, band } = scorer(text, origin === "user");
  const choice: TierChoice =
    origin === "user"
      ? floored(text, band, context, settings)
      : { tier: band, intrinsicTier: band, rule: "score-band" };
  return { ...choice, ...(pin && { tier: pin, rule: "fixed" }), score };
}

function floored(text: string, band: Tier, context: TurnContext, settings: TiersSettings): TierChoice {
  const { threadEstablished, activeSubagent, afterQuestion, recentMaxTier = "low" } = context;
  if (isAcknowledgement(text, afterQuestion)) {
    // A scorer that was fitted to tasks has never seen thanks.
    const tier = settings.model ? "low" : band;
    return { tier, intrinsicTier: tier, rule: "trivial-ack" };
  }
  const floor =
    band === "low" &&
    ((threadEstablished && settings.thread_floor && "active-thread-floor") ||
      (activeSubagent && "active-subagent-floor") ||
      (isResearchQuestion(text) && "research-question-floor") ||
      (isRiskyWork(text) && "risky-work-floor") ||
      (settings.change_floor && asksForChange(text) && "change-request-floor") ||
      (settings.language_floor && isInAnotherLanguage(text) && "other-language-floor"));
  const intrinsicTier = floor ? "balanced" : band;
  const tier = higher(intrinsicTier, recentMaxTier);
  return { tier, intrinsicTier, rule: tier === intrinsicTier ? floor || "score-band" : "inherited-tier" };
}
