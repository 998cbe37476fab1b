import type { TierChoice } from "./select.js";
import type { TiersSettings } from "./settings.js";
import { effectOf, type ToolCall } from "./side-effects.js";
import type { Tier } from "./tier.js";

const ERRORS_TO_ESCALATE = 2;
/** The reason of a `turn.escalated` that raises later turns, and leaves its own where it is. */
export const HISTORY_ONLY = "tool work";

/** What a turn, or one model call of it, used. */
export interface TurnUsage {
  model?: string;
  /** By default, the tier now in force. */
  tier?: Tier;
  /** With those that were read from a cache, or written to one. */
  inputTokens?: number;
  cachedTokens?: number;
  cacheWrittenTokens?: number;
  outputTokens?: number;
  /** Without it, the tokens are priced by the model. */
  costUsd?: number;
  outcome?: string;
  /** The model that `high` would have been. */
  highModel?: string;
}

/** A routed turn. `tier` is always the tier now in force. */
export interface Turn extends Readonly<TierChoice> {
  readonly id: string;
  /** It rises with the text's difficulty. */
  readonly score: number;
  /** Call it before the tool runs: if the tier has risen, the stronger model can redo that step. */
  toolCall(call: ToolCall): Tier;
  toolError(): Tier;
  /** Publishes in the background, and never throws. Several calls add up. */
  finish(usage?: TurnUsage): void;
}

/** `onRaise` is called at most once. With `escalated` false, only the session's history is raised. */
export function startTurn(
  id: string,
  choice: TierChoice & { score: number },
  settings: TiersSettings,
  onRaise: (reason: string, escalated: boolean) => void,
  onFinish: (usage: TurnUsage & { tier: Tier }) => void,
): Turn {
  let errors = 0;
  let historyRaised = settings.thread_floor || choice.intrinsicTier !== "low";
  const escalate = (reason: string): void => {
    if (turn.tier !== "low" || choice.rule === "fixed") return;
    turn.tier = "balanced";
    historyRaised = true;
    onRaise(reason, true);
  };
  const turn = {
    id,
    ...choice,
    toolCall(call: ToolCall): Tier {
      const effect = effectOf(call, settings.bookkeeping_tools);
      if (effect === "writes") escalate(`side-effecting tool call ${call.name.slice(0, 100)}`);
      if (effect !== "bookkeeping" && !historyRaised && choice.rule !== "fixed") {
        historyRaised = true;
        onRaise(HISTORY_ONLY, false);
      }
      return turn.tier;
    },
    toolError(): Tier {
      if (++errors === ERRORS_TO_ESCALATE) escalate(`${errors} tool errors`);
      return turn.tier;
    },
    finish(usage?: TurnUsage): void {
      onFinish({ ...usage, tier: usage?.tier ?? turn.tier });
    },
  };
  return turn;
}
