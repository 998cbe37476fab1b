// The analyst's spending is in the log, so that its cap holds through a restart and across replicas.
import { dayOf, type Event } from "@afterloop/events";
import { key, type State } from "@afterloop/projection";

export const SPENDING_VIEW = "analyst-spending";

/** Of the latest UTC day on which the model was called. */
export interface SpendingView {
  schema_version: 1;
  day: string;
  tokens: number;
}

export const SPENDING = key<SpendingView>("spending");

export function noteSpending(state: State, { time, tokens }: Event<"analyst.spent">): void {
  const [day, known] = [dayOf(time), state.get(SPENDING)];
  // A later day that the clock has not reached may be a wrong one, and must not stop today's count.
  if (known && known.day > day && known.day <= dayOf(state.clock)) return;
  state.set(SPENDING, { schema_version: 1, day, tokens: tokens + (known?.day === day ? known.tokens : 0) });
  state.touch(SPENDING_VIEW);
}
