import type { Lineup } from "./generations.js";
import type { LogState } from "./log-watcher.js";
import { isTakingOver, type Plan } from "./pass.js";
import type { StoredLane } from "./store.js";

/** More records than this are a backlog: they take long enough to hold others up. */
export const BACKLOG = 10_000;

type Member = Lineup["lanes"][number];

const offsetOf = ({ checkpoint }: StoredLane): number => checkpoint.offset;

export function startOf({ ids, lanes }: Pick<Plan, "ids" | "lanes">): number {
  return Math.min(offsetOf(ids), ...lanes.map(({ stored }) => offsetOf(stored)));
}

/**
 * Puts lanes that stand close together in one plan, the furthest on first, so that one which is far
 * behind holds up no other. At the end of the log, lanes that take over are planned apart for the same reason.
 */
export function plansFor({ topic, extents, erasures }: LogState, partition: number, lineup: Lineup): Plan[] {
  const { ids, idsStandIn } = lineup;
  const end = extents[partition]?.end ?? 0;
  const plans: Plan[] = [];
  const add = (ids: StoredLane, member?: Member): void => {
    const lanes = member ? [{ stored: member.stored, claimAt: member.claimAt }] : [];
    const start = startOf({ ids, lanes });
    const fits = (plan: Plan): boolean =>
      plan.ids === ids &&
      Math.abs(startOf(plan) - start) <= BACKLOG &&
      (end - start > BACKLOG || plan.lanes.some(isTakingOver) === lanes.some(isTakingOver));
    const plan = plans.find(fits);
    if (plan) plan.lanes.push(...lanes);
    else plans.push({ topic, partition, partitions: extents.length, erasures, ids, lanes });
  };

  for (const member of lineup.lanes.toSorted((a, b) => offsetOf(b.stored) - offsetOf(a.stored))) {
    const { checkpoint } = member.stored;
    const wouldWait = checkpoint.offset - offsetOf(ids) > BACKLOG;
    const canBorrow = idsStandIn?.checkpoint.erasures === checkpoint.erasures;
    add(idsStandIn && wouldWait && canBorrow ? idsStandIn : ids, member);
  }
  if (plans.every((plan) => plan.ids !== ids)) add(ids);
  return plans.sort((a, b) => startOf(b) - startOf(a));
}
