// The gate's slow path, for when it has no snapshot to trust. It is built apart, since it loads a driver.
import { SnapshotKeeper } from "@afterloop/client/snapshot";
import type { GateSettings } from "@afterloop/config";
import type { GateRule } from "@afterloop/redirects";

/** A connection takes about three round trips before the read's one. */
const ROUND_TRIPS = 4;

/** Leaves a snapshot for the next call. The store stays open until the hook exits. */
export async function storedRules(settings: GateSettings): Promise<GateRule[]> {
  const { openStore } = await (settings.redis ? import("./redis.js") : import("./sqlite.js"));
  const store = openStore(settings);
  if (!store) return [];
  return new SnapshotKeeper(settings, store).refresh(settings.project, ROUND_TRIPS * settings.readDeadlineMs);
}
