import { byEventTime, type Event } from "@afterloop/events";

const MAX_PULL_REQUESTS = 20;

const COUNTERS = {
  "item.kicked": "kicks",
  "item.ci_failed": "ci_failures",
  "item.fix_attempted": "fix_attempts",
  "item.drift_paused": "drift_pauses",
  "item.rolled_back": "rollbacks",
} as const;

export const ITEM_EVENTS = [
  ...(Object.keys(COUNTERS) as (keyof typeof COUNTERS)[]),
  "item.claimed",
  "item.closed",
  "item.plan_approved",
  "item.pr_opened",
  "item.pr_closed",
  "advisor.decided",
  "retro.analyzed",
] as const;

type Kept<Type extends Event["type"]> = Omit<Event<Type>, "type" | "project" | "item">;
export type Analysis = Kept<"retro.analyzed">;
export type Counter = (typeof COUNTERS)[keyof typeof COUNTERS];

/** What has happened to one item. It does not depend on the order of arrival. */
export interface Timeline extends Partial<Record<Counter, number>> {
  claim?: Kept<"item.claimed">;
  firstKick?: number;
  closed?: number;
  revisions?: number;
  prs?: { pr: string; closed?: Kept<"item.pr_closed"> }[];
  /** Only counts are kept of an advisor's decisions, so its text can reach no model. */
  advisor?: { deliver: number; holdout: number; shadow: number; delivered: number };
  analysis?: Analysis;
}

function kept<One extends Event<(typeof ITEM_EVENTS)[number]>>(
  event: One,
): Omit<One, "type" | "project" | "item"> {
  const { type: _type, project: _project, item: _item, ...rest } = event;
  return rest;
}

export function extend(timeline: Timeline, event: Event<(typeof ITEM_EVENTS)[number]>): void {
  switch (event.type) {
    case "item.claimed":
      if (!timeline.claim || byEventTime(event, timeline.claim) < 0) timeline.claim = kept(event);
      break;
    case "item.closed":
      timeline.closed = Math.max(event.time, timeline.closed ?? 0);
      break;
    case "item.plan_approved":
      timeline.revisions = Math.max(event.revisions, timeline.revisions ?? 0);
      break;
    case "item.pr_opened":
    case "item.pr_closed": {
      timeline.prs ??= [];
      const known = timeline.prs.find(({ pr }) => pr === event.pr);
      const entry = known ?? { pr: event.pr };
      if (!known && timeline.prs.length < MAX_PULL_REQUESTS) timeline.prs.push(entry);
      if (event.type === "item.pr_closed" && !(entry.closed && byEventTime(event, entry.closed) < 0))
        entry.closed = kept(event);
      break;
    }
    case "advisor.decided": {
      timeline.advisor ??= { deliver: 0, holdout: 0, shadow: 0, delivered: 0 };
      const served = event.mode === "shadow" ? "shadow" : "deliver";
      timeline.advisor[event.outcome === "held_out" ? "holdout" : served]++;
      if (event.outcome === "delivered") timeline.advisor.delivered++;
      break;
    }
    case "retro.analyzed":
      if (!timeline.analysis || byEventTime(event, timeline.analysis) > 0) timeline.analysis = kept(event);
      break;
    default:
      timeline[COUNTERS[event.type]] = (timeline[COUNTERS[event.type]] ?? 0) + 1;
      if (event.type === "item.kicked")
        timeline.firstKick = Math.min(event.time, timeline.firstKick ?? event.time);
  }
}
