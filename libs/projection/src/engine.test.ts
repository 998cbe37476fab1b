import { parseLive } from "@afterloop/events";
import { describe, expect, it, vi } from "vitest";
import { defineProjection, key, publish, Runner } from "./index.js";
import { MemoryLog, MemoryStore, PROJECT, scenario, silentLogger, tallyProjection } from "./testing/index.js";

const kick = (id, fields = {}) => ({ type: "item.kicked", item: "a", id, ...fields });

async function loaded(kicks) {
  const log = new MemoryLog(1);
  const events = Array.from({ length: kicks }, (_, n) =>
    parseLive(kick(`k${n}`), { project: PROJECT, now: log.now }),
  );
  await publish(log, events);
  return { log, store: new MemoryStore(), logger: { ...silentLogger, warn: vi.fn() } };
}

const total = async ({ store }) => JSON.parse(await store.view(PROJECT, "tally")).count;

describe("the runner", () => {
  it("counts an id once in each project, whatever time the repeat carries", () =>
    scenario(tallyProjection())
      .given([kick("1"), kick("1"), kick("1", { project: "other" })])
      .when(kick("1", { time: "2020-01-01T00:00:00Z" }), kick("2"))
      .thenExpect(({ view }) => expect([view("tally").count, view("tally", "other").count]).toEqual([2, 1])));

  it("dead-letters an event that the fold throws on, and keeps none of its writes", () =>
    scenario(tallyProjection())
      .when(kick("1"), kick("2", { reason: "poison" }), kick("3"))
      .thenExpect(({ view, deadLetters }) => {
        expect(view("tally").count).toBe(2);
        expect(deadLetters).toMatchObject([
          { offset: 1, reason: "fold_failed", detail: "tally: cannot count this one" },
        ]);
      }));

  it("loads an entry whose key comes from another entry", async () => {
    const log = new MemoryLog(1);
    const ports = { log, store: new MemoryStore(), logger: silentLogger };
    const chain = defineProjection({
      ...tallyProjection(),
      apply(state, { id }) {
        const last = state.get(key("last"));
        state.set(key("depth", id), last ? state.get(key("depth", last)).valueOf() + 1 : 1);
        state.set(key("last"), id);
        state.touch("tally");
      },
      render: (state) => ({
        schema_version: 1,
        count: state.get(key("depth", state.get(key("last")))).valueOf(),
      }),
    });
    for (const id of ["x", "y", "z"]) {
      await publish(log, [parseLive(kick(id), { project: PROJECT, now: log.now })]);
      await new Runner(chain, ports).catchUp();
    }
    expect(await total(ports)).toBe(3);
  });

  it("shows readers the old view, and nothing in between, until a rebuild has caught up", async () => {
    const ports = await loaded(22_000);
    await new Runner(tallyProjection(), ports).catchUp();
    const seen = [];
    const commit = ports.store.commit.bind(ports.store);
    ports.store.commit = async (...args) => (await commit(...args)) && seen.push(await total(ports)) > 0;

    await new Runner(tallyProjection(2), ports).catchUp();

    expect(seen).toEqual([22_000, 22_000, 22_000, 22_000, 44_000]);
  });

  it.each([1, 2, 3, 4, 5])("is exact after a crash that loses the answer to commit %i", async (crashAt) => {
    const ports = await loaded(21_000);
    const commit = ports.store.commit.bind(ports.store);
    let commits = 0;
    ports.store.commit = async (...args) => {
      const done = await commit(...args);
      if (++commits === crashAt) throw new Error("connection lost");
      return done;
    };
    const runner = new Runner(tallyProjection(), ports);
    await expect(runner.catchUp()).rejects.toThrow("connection lost");
    await runner.catchUp();
    expect(await total(ports)).toBe(21_000);
  });

  it("gives up when another process keeps restoring other settings", async () => {
    const ports = await loaded(6000);
    const commit = ports.store.commit.bind(ports.store);
    ports.store.commit = async (lane, stamp, change) => {
      const foreign = {
        ...change.checkpoint,
        stamp: `foreign-${change.checkpoint.stamp}`,
        fingerprint: "other",
      };
      return commit(lane, stamp, { ...change, checkpoint: foreign });
    };
    await expect(new Runner(tallyProjection(), ports).catchUp()).rejects.toMatchObject({
      code: "SETTINGS_CONFLICT",
    });
  });

  it("rebuilds when the views are ahead of the log", async () => {
    const { store } = await loaded(0);
    await new Runner(tallyProjection(), { ...(await loaded(9)), store }).catchUp();
    await new Runner(tallyProjection(), { ...(await loaded(4)), store }).catchUp();
    expect(await total({ store })).toBe(4);
  });

  it("reports records that retention deleted, and goes on", async () => {
    const ports = await loaded(10);
    ports.log.extents = async () => [{ start: 4, end: 10 }];
    await new Runner(tallyProjection(), ports).catchUp();
    expect(await total(ports)).toBe(6);
    expect(ports.logger.warn).toHaveBeenCalledWith(
      expect.objectContaining({ from: 0, to: 4 }),
      expect.stringContaining("retention"),
    );
  });

  it("refuses to go on after the partition count changes", async () => {
    const ports = await loaded(1);
    await new Runner(tallyProjection(), ports).catchUp();
    const widened = new Runner(tallyProjection(), { ...ports, log: new MemoryLog(2) });
    await expect(widened.catchUp()).rejects.toMatchObject({ code: "PARTITIONS_CHANGED" });
    expect(await total(ports)).toBe(1);
  });
});

describe("the test driver", () => {
  it("catches a view that depends on how events were batched", async () => {
    let renders = 0;
    const impure = { ...tallyProjection(), render: () => ({ schema_version: ++renders }) };
    await expect(
      scenario(impure)
        .given([kick("1")])
        .run(),
    ).rejects.toThrow(/deep-equal/);
  });
});
