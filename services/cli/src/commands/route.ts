import { createLoop, openBackend } from "@afterloop/client/internal";
import type { Tier } from "@afterloop/tiers";
import { FOLD_BUDGET_MS, type Globals, settingsFor } from "../context.js";
import { report } from "../output.js";

export async function run(
  options: Globals & { session: string; origin?: string; pin?: Tier },
  text: string,
): Promise<number> {
  const loop = createLoop(await openBackend(settingsFor(options)), FOLD_BUDGET_MS);
  try {
    const { id, tier, intrinsicTier, rule } = await loop.route(text, options);
    report(options, { tier, intrinsic_tier: intrinsicTier, rule, turn: id }, `${tier} (${rule})`);
  } finally {
    await loop.close();
  }
  return 0;
}
