import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { parse } from "yaml";
import {
  BINARY,
  deployment,
  json,
  need,
  PROJECT,
  redisOf,
  rejection,
  serve,
  start,
  temporaryFolder,
} from "./support/harness.js";
import { publicKeys, releasedBuild } from "./support/released.js";
import { request } from "./support/team.js";

/** The path and type of each value. */
const shapeOf = (value, path = "") =>
  value && typeof value === "object"
    ? Object.entries(value).flatMap(([name, inner]) =>
        shapeOf(inner, `${path}.${Array.isArray(value) ? "*" : name}`),
      )
    : value === null
      ? []
      : [`${path}: ${typeof value}`];

it("a running release is upgraded under load, and readers of Redis miss nothing", {
  timeout: 400_000,
}, async (context) => {
  const [env, { binary }] = [deployment(context), await need(context, releasedBuild)];
  const redis = redisOf(env);
  const views = async () =>
    Object.fromEntries(
      Object.entries(await publicKeys(redis, env.AFTERLOOP_NAMESPACE, PROJECT)).map(([name, text]) => [
        name,
        JSON.parse(text),
      ]),
    );
  const old = start(process.execPath, [binary, "serve", "--port", "0"], { env });
  await expect.poll(() => old.output.stderr).toContain('"serving"');
  let [url, rounds] = [/"url":"(.*?)"/.exec(old.output.stderr)[1], 0];
  const send = async () => {
    const run = `r${rounds++}`;
    const turn = {
      type: "turn.routed",
      session: "s",
      turn: run,
      tier: "low",
      intrinsic_tier: "low",
      rule: "score-band",
    };
    const events = [rejection(run), { type: "run.finished", run, outcome: "failed" }, turn];
    const named = events.map((event) => ({ ...event, id: `${event.type}-${run}` }));
    await expect.poll(() => request(url, "/v1/events", undefined, named)).toMatchObject({ status: 200 });
  };
  const caughtUp = () => expect.poll(async () => (await views()).findings?.window.runs).toBe(rounds);
  while (rounds < 20) await send();
  await caughtUp();
  await expect
    .poll(async () => Object.keys(await views()))
    .toEqual(expect.arrayContaining(["lessons:pipeline", "tiers:s"]));
  const released = new Set(shapeOf(await views()));

  const missed = new Set();
  const untilTrue = async (isDone) => {
    do {
      const now = new Set(shapeOf(await views()));
      for (const field of released) if (!now.has(field)) missed.add(field);
      await Promise.all([send(), sleep(250)]);
    } while (!(await isDone()));
  };
  let fresh = null;
  await Promise.all([untilTrue(() => fresh), serve(env).then((server) => (fresh = server))]);
  await untilTrue(async () => (await request(fresh.url, "/readyz")).status === 200);
  url = fresh.url;
  old.child.kill("SIGTERM");
  await untilTrue(() => old.child.exitCode !== null);
  await untilTrue(() => true);

  await caughtUp();
  expect([...missed]).toEqual([]);
  expect(await json(env, ["replay", "--verify"])).toMatchObject({ ok: true });
});

it("the demo profile of docker-compose.yml fills a deployment", async (context) => {
  const { services } = parse(readFileSync("docker-compose.yml", "utf8"), { merge: true });
  const [program, ...args] = [...services.demo.entrypoint, ...services.demo.command].map((word) =>
    word.replaceAll("$$", "$"),
  );
  const folder = temporaryFolder();
  symlinkSync(BINARY, join(folder, "afterloop"));
  const env = {
    ...deployment(context),
    PATH: `${folder}:${process.env.PATH}`,
    TMPDIR: folder,
    AFTERLOOP_CONFIG: join(process.cwd(), "infra/settings/afterloop.yaml"),
  };
  expect(await start(program, args, { env }).ended).toMatchObject({ code: 0 });
  expect((await json(env, ["fleet"])).projects).toMatchObject([{ project: "demo/shop", status: "warning" }]);
});
