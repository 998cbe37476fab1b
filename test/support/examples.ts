import { seeded } from "./random.js";

/** Texts of made-up words, on average so many. The low tier mostly fails those that name `zorp`, whatever their length. */
export function examples(count, words = 20, seed = 1) {
  const random = seeded(seed);
  const word = () => `w${Math.floor(20_000 ** random()).toString(36)}`;
  return Array.from({ length: count }, () => {
    const isHard = random() < 0.3;
    const text = [isHard ? "zorp" : "plim", ...Array.from({ length: words * (0.5 + random()) }, word)].join(
      " ",
    );
    return { text, low: Number(random() < (isHard ? 0.2 : 0.9)), high: Number(random() < 0.95) };
  });
}
