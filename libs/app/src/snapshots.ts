import type { Event } from "@afterloop/events";
import { type Change, type Deployment, Snapshot } from "@afterloop/hooks/snapshot";
import type { Settings } from "./settings/settings.js";

export type Published = Pick<Event, "type" | "project">;

export function deploymentOf({ data, url, streaming }: Settings): Deployment {
  return url ? { data, url } : { data, ...streaming };
}

const changeBy = ({ type }: Published): Change | undefined =>
  type === "tool.failed" ? "failures" : /^(rule|mistake)\./.test(type) ? "decisions" : undefined;

/** Has this machine's hooks ask the store again where the events may change the advice. Gives one of each that does. */
export function markSnapshotsStale(settings: Settings, events: readonly Published[]): Map<string, Published> {
  const changes = new Map(
    events.filter(changeBy).map((event) => [`${changeBy(event)} ${event.project}`, event]),
  );
  for (const event of changes.values())
    new Snapshot(deploymentOf(settings), event.project).markStale(changeBy(event) as Change);
  return changes;
}
