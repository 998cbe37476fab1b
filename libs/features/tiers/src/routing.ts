import { byEventTime, compareText, DAY_MS, dayOf, type Event } from "@afterloop/events";
import { key, type State } from "@afterloop/projection";
import type { Tier } from "./tier.js";
import { HISTORY_ONLY } from "./turn.js";

export const ROUTING_VIEW = "routing";

export const HORIZON_DAYS = 31;
const KEPT_ESCALATIONS = 20;
const RULES_A_DAY = 20;

/** The latest month. Lists are oldest first. */
export interface RoutingView {
  schema_version: 1;
  days: {
    day: string;
    tiers: Record<Tier, number>;
    rules: [rule: string, turns: number][];
    escalations: number;
    /** The tiers that they moved to, from `low`. */
    raised: Record<Tier, number>;
  }[];
  escalations: { time: number; id: string; session: string; tier: Tier; reason: string }[];
}

export const ROUTING = key<RoutingView>("routing");

export function countTurn(state: State, event: Event<"turn.routed" | "turn.escalated">): void {
  if (event.type === "turn.escalated" && event.reason === HISTORY_ONLY) return;
  const view = state.get(ROUTING) ?? { schema_version: 1, days: [], escalations: [] };
  const day = dayOf(event.time);
  let counts = view.days.findLast((one) => one.day === day);
  if (!counts) {
    counts = {
      day,
      tiers: { low: 0, balanced: 0, high: 0 },
      rules: [],
      escalations: 0,
      raised: { low: 0, balanced: 0, high: 0 },
    };
    const oldest = dayOf(Math.max(0, Math.min(event.time, state.clock) - HORIZON_DAYS * DAY_MS));
    view.days = [...view.days.filter((one) => one.day >= oldest), counts].sort((a, b) =>
      compareText(a.day, b.day),
    );
  }
  if (event.type === "turn.escalated") {
    const { time, id, session, tier, reason } = event;
    counts.escalations++;
    counts.raised[tier]++;
    view.escalations = [...view.escalations, { time, id, session, tier, reason }]
      .sort(byEventTime)
      .slice(-KEPT_ESCALATIONS);
  } else {
    counts.tiers[event.tier]++;
    const rule = counts.rules.find(([name]) => name === event.rule);
    if (rule) rule[1]++;
    else if (counts.rules.length < RULES_A_DAY)
      counts.rules = [...counts.rules, [event.rule, 1] as [string, number]].sort();
  }
  state.set(ROUTING, view);
  state.touch(ROUTING_VIEW);
}
