import type { GateSettings } from "@afterloop/config";
import type { Store } from "@afterloop/projection";
import { openExistingStore } from "@afterloop/sqlite";

export function openStore({ data, readDeadlineMs }: GateSettings): Store | undefined {
  return openExistingStore(data, readDeadlineMs);
}
