export const TIERS = ["low", "balanced", "high"] as const;
export type Tier = (typeof TIERS)[number];

export function higher(a: Tier, b: Tier): Tier {
  return TIERS.indexOf(b) > TIERS.indexOf(a) ? b : a;
}
