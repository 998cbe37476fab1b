import { DAY_MS, parseLive } from "@afterloop/events";
import { Runner } from "@afterloop/projection";
import { allProjections } from "@afterloop/projector";
import { selectTier } from "@afterloop/tiers";
import { seeded } from "../support/random.js";
import { shareEver } from "../support/simulation.js";
import { load } from "./mix.js";
import { backendOf, race, row, short, usedMemory } from "./support.js";

const SESSIONS = 1_000_000;
const DAYS = 310;

/** A million one-turn sessions come and go. Memory should level off once the first month's ids are forgotten. */
export async function sessions({ empty, redis }) {
  const backend = await backendOf(await empty("sessions"));
  const ports = await backend.ports();
  const runner = new Runner(
    allProjections(backend.settings).find(({ name }) => name === "tiers"),
    ports,
  );
  const now = Date.now();
  await redis.flushall();
  const samples = [];
  for (let from = 0; from < SESSIONS; from += SESSIONS / 5) {
    await load(
      ports.log,
      Array.from({ length: SESSIONS / 5 }, (_, index) => {
        const [session, time] = [
          from + index,
          Math.round(now - DAYS * DAY_MS * (1 - (from + index) / SESSIONS)),
        ];
        return parseLive(
          {
            type: "turn.routed",
            session,
            time,
            turn: 1,
            tier: "low",
            intrinsic_tier: "low",
            rule: "score-band",
          },
          { project: "p", now },
        );
      }),
    );
    await runner.catchUp();
    samples.push({ megabytes: await usedMemory(redis), keys: await redis.dbsize() });
  }
  const list = (figure) => samples.map((sample) => short(sample[figure])).join(", ");
  row(
    "Redis memory at 1,000,000 sessions, to 200,000",
    "flat",
    samples[4].megabytes / samples[0].megabytes,
    `${list("megabytes")} MB; ${list("keys")} keys`,
  );
  await backend.close();
}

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
}
