import type { GateSettings } from "@afterloop/config";
import type { Store } from "@afterloop/projection";
import { RedisStore } from "@afterloop/redis";

export function openStore({ redis, namespace }: GateSettings): Store | undefined {
  return redis && new RedisStore(redis, namespace);
}
