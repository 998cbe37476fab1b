import type { TierChoice } from "./select.js";
import type { TiersSettings } from "./settings.js";
import { effectOf, type ToolCall } from "./side-effects.js";
import type { Tier } from "./tier.js";

const ERRORS_TO_ESCALATE = 2;

/** A routed turn. `tier` is always the tier now in force. */
export interface Turn extends Readonly<TierChoice> {
  readonly id: string;
  /** Call it before the tool runs: if the tier has risen, the stronger model can redo that step. */
  toolCall(call: ToolCall): Tier;
  toolError(): Tier;
}

/** `onRaise` is called at most once. With `escalated` false, only the session's history is raised. */
export function startTurn(
  id: string,
  choice: TierChoice,
  settings: TiersSettings,
  onRaise: (reason: string, escalated: boolean) => void,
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
        onRaise("tool work", false);
      }
      return turn.tier;
    },
    toolError(): Tier {
      if (++errors === ERRORS_TO_ESCALATE) escalate(`${errors} tool errors`);
      return turn.tier;
    },
  };
  return turn;
}
