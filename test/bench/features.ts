import { selectTier } from "@afterloop/tiers";
import { seeded } from "../support/random.js";
import { pooledShareEver, shareEver } from "../support/simulation.js";
import { race, row, short } from "./support.js";

export async function scoring({ repeats }) {
  const ratios = [];
  for (const piece of [
    "first analyze the API, x ",
    "a",
    " ",
    "\n",
    "请检查数据库",
    "1.",
    "A ",
    "(x",
    "then ",
  ]) {
    const time = (length) => async () => {
      const text = `why? ${piece.repeat(length / piece.length)}`;
      const began = performance.now();
      selectTier(text);
      return { ms: performance.now() - began };
    };
    const { tenth, whole } = await race(2 * repeats + 1, { tenth: time(1e5), whole: time(1e6) });
    ratios.push({ ratio: whole.ms / tenth.ms, ms: whole.ms });
  }
  const worst = (figure) => Math.max(...ratios.map((one) => one[figure]));
  row(
    "Scoring 1 MB, to 100 KB, the worst of 9 texts",
    "linear",
    worst("ratio"),
    `${short(worst("ms"))} ms at most`,
  );
}

export function statistics() {
  for (const [rate, share] of [
    [0.4, 0.5],
    [0.05, 0.5],
    [0.4, 0.1],
  ]) {
    const wrong = shareEver(
      ["helps", "harms"],
      { deliver: rate, holdout: rate, share, units: 2000, trials: 1000 },
      seeded(1),
    );
    row(
      `Useless lessons ever called helpful or harmful (rate ${rate}, holdout ${share})`,
      "≤ 0.05",
      wrong,
      "1,000 trials of 2,000 units",
    );
  }
  const found = shareEver(
    ["helps"],
    { deliver: 0.2, holdout: 0.4, share: 0.5, units: 500, trials: 2000 },
    seeded(1),
  );
  row("A cut from 40% to 20% found within 500 units", "≥ 0.8", found, "2,000 trials");
  const four = { rates: [0.3, 0.2, 0.1, 0.05], share: 0.5, trials: 1000 };
  const pooledWrong = pooledShareEver(["helps", "harms"], { ...four, left: 1, units: 2000 }, seeded(1));
  row("Four useless lessons, pooled", "≤ 0.05", pooledWrong, "1,000 trials of 2,000 units");
  const pooledFound = pooledShareEver(["helps"], { ...four, left: 0.5, units: 400 }, seeded(1));
  row("Four that halve their mistakes, pooled, found within 400 units", "≥ 0.8", pooledFound, "1,000 trials");
}
