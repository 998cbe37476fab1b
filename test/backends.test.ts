import { parseLive } from "@afterloop/events";
import { listDeadLetters, publish, Runner, statusOf } from "@afterloop/projection";
import { tallyProjection } from "@afterloop/projection/testing";
import { describe, expect, it } from "vitest";
import { BACKENDS, deployment, PROJECT, portsOf } from "./support/harness.js";

const lane = { projection: "tally", partition: 0 };
const checkpoint = (stamp) => ({ stamp, offset: 1, fingerprint: "f", partitions: 1 });
const kick = (id, fields) =>
  parseLive({ type: "item.kicked", item: "a", id, ...fields }, { project: PROJECT, now: Date.now() });
const kicks = (from, to, fields) => Array.from({ length: to - from }, (_, n) => kick(`k${from + n}`, fields));
const tally = async (store, project = PROJECT) =>
  JSON.parse((await store.view(project, "tally")) ?? "{}").count;

describe.each(BACKENDS)("the %s backend", (backend) => {
  const open = (context) => portsOf(deployment(context, backend));

  it("gives back what was appended, in order within a key", async (context) => {
    const { log } = await open(context);
    const events = kicks(0, 2500, { reason: `naïve \0 💥 ${"x".repeat(400)}` });
    await publish(log, events);
    const read = [];
    const positions = new Map();
    const stop = new AbortController();
    const position = async (partition) => positions.get(partition) ?? 0;
    const receive = async ({ partition, from, to, records }) => {
      if (from !== (await position(partition))) return position(partition);
      read.push(...(await log.codec.decode(records)));
      positions.set(partition, to);
      if (read.length >= events.length) stop.abort();
      return to;
    };
    await log.follow("pipeline", { position, receive }, { signal: stop.signal });
    expect(read).toEqual(events);
  });

  it("commits all or nothing, and only from the stamp it was given", async (context) => {
    const { store } = await open(context);
    const odd = 'naïve "💥" \\ / \u2028';
    const change = (stamp, value) => ({
      checkpoint: checkpoint(stamp),
      state: new Map([
        [
          odd,
          new Map([
            [odd, value],
            ["empty", ""],
          ]),
        ],
      ]),
      views: [{ project: odd, view: "v", json: value }],
      deadLetters: new Map([[7, value]]),
    });
    expect(await store.commit(lane, undefined, change("a", odd))).toBe(true);
    expect(await store.commit(lane, undefined, change("b", "lost"))).toBe(false);
    expect(await store.commit(lane, "stale", change("b", "lost"))).toBe(false);

    expect(await store.checkpoint(lane)).toEqual(checkpoint("a"));
    expect(await store.load(lane, "a", [[odd, [odd, "empty", "absent"]]])).toEqual([[odd, "", null]]);
    expect(await store.load(lane, "stale", [[odd, [odd]]])).toBeUndefined();
    expect(await store.views(lane)).toEqual([{ project: odd, view: "v" }]);
    expect(await store.deadLetters(lane, 5)).toEqual({ count: 1, letters: [odd] });

    await store.commit(lane, "a", { checkpoint: checkpoint("b"), clear: true });
    expect(await store.load(lane, "b", [[odd, [odd]]])).toEqual([[null]]);
    expect((await store.deadLetters(lane, 5)).count).toBe(0);
    expect(await store.view(odd, "v")).toBe(odd);
    await store.commit(lane, "b", change("c", null));
    expect([await store.view(odd, "v"), await store.views(lane)]).toEqual([undefined, []]);
  });

  it("counts each event once when three runners race over repeats", async (context) => {
    const env = deployment(context, backend);
    const all = [await portsOf(env), await portsOf(env), await portsOf(env)];
    const [{ log, store }] = all;
    await publish(log, [...kicks(0, 9000), ...kicks(0, 50, { project: "other" }), ...kicks(4000, 12_000)]);
    await Promise.all(all.map((ports) => new Runner(tallyProjection(), ports).catchUp()));
    expect([await tally(store), await tally(store, "other")]).toEqual([12_000, 50]);
    expect(await statusOf(tallyProjection(), all[0])).toMatchObject({
      state: "current",
      records: 17_050,
      lag: 0,
    });
  });

  it("follows new events, and goes on past garbage with the dead letters that a rebuild finds too", async (context) => {
    const ports = await open(context);
    const { log, store } = ports;
    const stop = new AbortController();
    const following = new Runner(tallyProjection(), ports).follow(stop.signal);
    const [{ value }] = await log.codec.encode([kick("cut")]);
    const [misplaced] = await log.codec.encode([kick("end", { type: "session.ended", session: "s" })]);
    const garbage = [
      null,
      Buffer.from("{}"),
      Buffer.from([0, 0, 99, 99, 99, 1]),
      value.subarray(0, 9),
      misplaced.value,
    ];
    await log.append(garbage.map((bytes) => ({ topic: "pipeline", key: PROJECT, value: bytes })));
    await publish(log, kicks(0, 2));
    await expect.poll(() => tally(store)).toBe(2);
    stop.abort();
    await following;

    const letters = await listDeadLetters([tallyProjection()], ports, 10);
    expect(letters.map(({ reason }) => reason)).toEqual([
      "not_avro",
      "not_avro",
      "unknown_schema",
      "not_avro",
      "wrong_topic",
    ]);
    await new Runner(tallyProjection(), ports).rebuild();
    expect(await listDeadLetters([tallyProjection()], ports, 10)).toEqual(letters);
    expect(await tally(store)).toBe(2);
  });
});
