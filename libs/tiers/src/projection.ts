import { defineProjection, type Key, key, type Projection } from "@afterloop/projection";
import { idleSessions, isFirstSighting } from "./forgetting.js";
import { historyView, MINUTE_MS, type TierHistory, TURN_EVENTS, withEvent } from "./history.js";
import { countTurn, ROUTING_VIEW, renderRouting } from "./routing.js";
import type { TiersSettings } from "./settings.js";

const historyKey = (view: string): Key<TierHistory> => key("history", view);

export function tiersProjection({ idle_minutes }: TiersSettings): Projection {
  const idleMs = Math.ceil(idle_minutes * MINUTE_MS);
  return defineProjection({
    name: "tiers",
    version: 1,
    settings: { idle_minutes },
    topic: "turns",
    handles: TURN_EVENTS,
    deduplicates: true,
    viewTtlMs: (view) => (view === ROUTING_VIEW ? undefined : idleMs),
    apply(state, event) {
      if (!isFirstSighting(state, event)) return;
      const view = historyView(event.session);
      state.set(historyKey(view), withEvent(state.get(historyKey(view)), event));
      state.touch(view);
      for (const idle of idleSessions(state, event, idleMs).map(historyView)) {
        state.delete(historyKey(idle));
        state.touch(idle);
      }
      if (event.type === "turn.routed" || event.type === "turn.escalated") {
        countTurn(state, event);
        state.touch(ROUTING_VIEW);
      }
    },
    render: (state, view) => (view === ROUTING_VIEW ? renderRouting(state) : state.get(historyKey(view))),
  });
}
