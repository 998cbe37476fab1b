// The gate's slow path, for when it has no snapshot to trust. It is built apart, since it loads a driver.
import type { GateSettings } from "@afterloop/config";
import type { GateRule } from "@afterloop/redirects";
import { keeperOf } from "../snapshot/keeper.js";

/** A connection takes about three round trips before the read's one. */
const ROUND_TRIPS = 4;

/** Leaves a snapshot for the next call. The connection stays open until the hook exits. */
export async function storedRules(settings: GateSettings): Promise<GateRule[]> {
  const { url, project, redis } = settings;
  const deadlineMs = ROUND_TRIPS * settings.readDeadlineMs;
  if (url) return (await import("./server.js")).rulesFrom(url, settings, deadlineMs);
  const store = (await (redis ? import("./redis.js") : import("./sqlite.js"))).openStore(settings);
  return store ? keeperOf(settings, store).refresh(project, deadlineMs) : [];
}
