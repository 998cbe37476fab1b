import { scenario } from "@afterloop/projection/testing";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { effectsProjection, sessionEffectsProjection } from "./effects.js";
import { withhold } from "./holdout.js";
import { differenceInterval, verdictOf } from "./interval.js";
import { blockOf } from "./select.js";

const ID = "axis:types";
const timed = (events) => events.map((event, index) => ({ id: `e${index}`, time: 1000 * index, ...event }));
const load = (more) => ({ type: "lessons.loaded", stage: "generation", ids: [ID], held_out: [], ...more });
const hit = (more) => ({ type: "review.signal", axes: ["types"], ...more });
const finish = (run) => ({ type: "run.finished", run, outcome: "success" });
const effectOf = async (events) =>
  (await scenario(effectsProjection()).given(events).run()).view("effects:pipeline")?.effects[0];

describe("a unit", () => {
  it("counts once it has ended, and only if it was randomised", async () => {
    expect(await effectOf([load({ run: "a" })])).toBeUndefined();
    expect(await effectOf([load({ run: "a", held_out: undefined }), finish("a")])).toBeUndefined();
    expect(await effectOf([load({ run: "a", item: "i" }), finish("a")])).toBeUndefined();
  });

  it("stays in its first arm, and is a hit only for a later signal, in any order of arrival", async () => {
    const events = timed([
      hit({ run: "a" }),
      load({ run: "a" }),
      finish("a"),
      load({ run: "b", item: "i", ids: [], held_out: [ID] }),
      load({ run: "c", item: "i" }),
      hit({ run: "c" }),
      hit({ run: "c" }),
      finish("b"),
      { type: "item.closed", item: "i" },
    ]);
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(events, { minLength: events.length }), async (shuffled) => {
        expect(await effectOf(shuffled)).toMatchObject({
          deliver: { units: 1, hits: 0 },
          holdout: { units: 1, hits: 1 },
          verdict: "undecided",
        });
      }),
      { seed: 6, numRuns: 60 },
    );
  });

  it("takes the signals of any number of runs", async () => {
    const runs = Array.from({ length: 250 }, (_, run) => [
      load({ run, item: "i" }),
      hit({ run, axes: [run < 249 ? "robustness" : "types"] }),
    ]);
    const effect = await effectOf(timed([...runs.flat(), { type: "item.closed", item: "i" }]));
    expect(effect.deliver).toEqual({ units: 1, hits: 1 });
  });

  it("is the session for session lessons", async () => {
    const events = timed([
      { type: "session.started", lessons: ["tool:unmatched_glob"], held_out: ["tool:missing_path"] },
      { type: "tool.failed", tool: "Bash", exit_code: 1, error: "ls: x: No such file or directory" },
      { type: "session.ended" },
    ]).map((event) => ({ ...event, session: "s" }));
    const { view } = await scenario(sessionEffectsProjection()).given(events).run();
    expect(view("effects:session").effects).toMatchObject([
      { holdout: { units: 1, hits: 1 } },
      { deliver: { units: 1, hits: 0 } },
    ]);
  });
});

describe("a run that serves two items", () => {
  const given = (run) => load({ run, item: "given" });
  const withheld = (run) => load({ run, item: "withheld", ids: [], held_out: [ID] });
  const closes = ["given", "withheld"].map((item) => ({ type: "item.closed", item }));
  const signal = (item) => hit({ run: "r", item });

  it.each([
    ["gives a signal to the item that it names", [given("r"), withheld("r"), signal("given")], 1, 0],
    ["gives neither a signal that names a third", [given("r"), withheld("r"), signal("other")], 0, 0],
    ["gives any other signal to the item that it last read for", [given("r"), withheld("r"), signal()], 0, 1],
    [
      "does not pass a signal on to the next item",
      [withheld("q"), given("r"), signal(), withheld("r")],
      1,
      0,
    ],
    ["gives each item the signal of its turn", [given("r"), signal(), withheld("r"), signal()], 1, 1],
    ["can come back to an item", [given("r"), withheld("r"), given("r"), signal()], 1, 0],
    ["leaves an item its other signals", [given("r"), signal("given"), withheld("r"), signal()], 1, 1],
    ["gives its first item what came before", [given("q"), signal(), given("r"), withheld("r")], 1, 0],
  ])("%s, in any order of arrival", async (_, story, withLesson, without) => {
    const events = timed([...story, ...closes]);
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(events, { minLength: events.length }), async (shuffled) => {
        expect(await effectOf(shuffled)).toMatchObject({
          deliver: { units: 1, hits: withLesson },
          holdout: { units: 1, hits: without },
        });
      }),
      { seed: 6, numRuns: 40, examples: [[events]] },
    );
  });

  it("can go on to serve more items than it remembers", async () => {
    const turns = Array.from({ length: 300 }, (_, item) => [
      load({ run: "r", item }),
      ...(item % 2 ? [signal()] : []),
      { type: "item.closed", item },
    ]);
    expect((await effectOf(timed(turns.flat()))).deliver).toEqual({ units: 300, hits: 150 });
  });
});

it("withholds each lesson from its own share of units", () => {
  const block = blockOf(["a", "b"].map((id) => ({ id, count: 2, text: `Say ${id}.` })));
  const served = Array.from({ length: 2000 }, (_, unit) => withhold(block, 0.3, "p", String(unit)));
  const share = (...ids) =>
    served.filter(({ heldOut }) => ids.every((id) => heldOut.includes(id))).length / 2000;
  expect(share("a")).toBeCloseTo(0.3, 1);
  expect(share("a", "b")).toBeCloseTo(0.09, 1);
  expect(served.every(({ heldOut, text }) => heldOut.includes("a") !== text.includes("Say a."))).toBe(true);
  expect([withhold(block, 0, "p", "1"), withhold(block, 1, "p", undefined)]).toEqual([block, block]);
});

it.each([
  ["helps", [300, 60], [300, 130]],
  ["harms", [300, 130], [300, 60]],
  ["no_effect", [9000, 1800], [9000, 1800]],
  ["undecided", [300, 60], [300, 60]],
  ["undecided", [5, 0], [0, 0]],
  ["helps", [30, 0], [30, 30]],
])("says %s of %j against %j", (verdict, ...arms) => {
  expect(verdictOf(differenceInterval(...arms.map(([units, hits]) => ({ units, hits }))))).toBe(verdict);
});
