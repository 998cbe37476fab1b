import { once } from "node:events";
import { createServer } from "node:tls";
import { startRedisGroup } from "@afterloop/infra";
import { describe, expect, it, onTestFinished } from "vitest";
import { failOver } from "./faults/replicated.js";
import { backendSuite, checkpoint, lane } from "./support/backend-suite.js";
import {
  afterloop,
  deployment,
  json,
  loopOf,
  PROJECT,
  portsOf,
  redisOf,
  rejection,
  serve,
  sharedServers,
} from "./support/harness.js";

const groupOf = (kind) =>
  sharedServers(async (folder) => {
    const group = await startRedisGroup(folder, kind);
    return { ...group, stop: () => Promise.all(group.servers.map((server) => server.stop())) };
  });
const viewOf = async (env) => (await portsOf(env)).store.view(PROJECT, "v");

describe.for(["valkey", "sentinel", "cluster"])("Redis as %s", (kind) => {
  const groupFor = groupOf(kind);
  const envOf = (context) => ({ ...deployment(context), ...groupFor(context).env });
  if (kind !== "cluster") backendSuite(envOf);
  if (kind === "valkey") return;

  it("feeds the gate, and gets back a view that a failover lost", async (context) => {
    const [env, { nodes }] = [envOf(context), groupFor(context)];
    await serve(env);
    await json(env, ["rules", "add", "npm build", "npm run build"]);
    const input = JSON.stringify({
      hook_event_name: "PreToolUse",
      tool_name: "Bash",
      tool_input: { command: "npm build" },
    });
    await expect
      .poll(async () => (await afterloop(env, ["hook"], { input })).stdout)
      .toContain("npm run build");

    const { loop } = await loopOf(env);
    const [key, cluster] = [
      `${env.AFTERLOOP_NAMESPACE}:{${PROJECT}}:lessons:pipeline`,
      kind === "cluster" ? ["-c"] : [],
    ];
    const signalsAt = async (node, ...flags) =>
      (await node.cli(...flags, "get", key)).match(/protected_path/g)?.length;
    await loop.emit([rejection("r1"), rejection("r2")]);
    await expect.poll(() => signalsAt(nodes[0], ...cluster)).toBe(2);
    let [primary] = nodes;
    const { lostBytes } = await failOver(
      nodes,
      async () => {
        await loop.emit(rejection("r3"));
        await expect.poll(() => signalsAt(primary)).toBe(3);
      },
      async (pairs) => {
        const found = await Promise.all(pairs.map(([one]) => signalsAt(one)));
        [primary] = pairs[found.indexOf(2)];
        return pairs[found.indexOf(2)];
      },
    );
    expect(lostBytes).toBeGreaterThan(0);
    await expect
      .poll(async () => Promise.all(nodes.map((node) => signalsAt(node))), { interval: 500 })
      .toContain(3);
    await expect
      .poll(async () => (await loop.lessons({ stage: "autofix" })).lessons)
      .toMatchObject([{ count: 3 }]);
  });

  it("refuses a wrong password without showing it, and a certificate of no known authority", async (context) => {
    const env = envOf(context);
    const wrong =
      kind === "cluster"
        ? { AFTERLOOP_REDIS_URL: "rediss://:hunter2@127.0.0.1" }
        : { AFTERLOOP_REDIS_SENTINEL_PASSWORD: "hunter2" };
    await expect(viewOf({ ...env, ...wrong })).rejects.toThrow(/^(?!.*hunter2).*(WRONGPASS|NOAUTH)/);
    await expect(viewOf({ ...env, AFTERLOOP_REDIS_CA_FILE: "" })).rejects.toThrow(/certificate/);
  });

  if (kind !== "cluster") return;
  it("mends keys that fell behind their copies, and keeps no copy of a deleted view", async (context) => {
    const [env, { nodes }] = [envOf(context), groupFor(context)];
    const { store } = await portsOf(env);
    const cli = (...words) => nodes[1].cli("-c", ...words);
    const [key, copies] = [`{${PROJECT}}:v`, "lane:{tally:0}:copies"].map(
      (name) => `${env.AFTERLOOP_NAMESPACE}:${name}`,
    );
    const views = (json) => [{ project: PROJECT, view: "v", json, ttlMs: 60_000 }];
    await expect
      .poll(() =>
        store.commit(lane, undefined, { stamp: "x:a", checkpoint, begins: true, views: views("new") }),
      )
      .toBe(true);
    await cli("set", key, "old");
    expect([
      await store.lostViews(lane),
      await viewOf(env),
      Math.ceil((await cli("pttl", key)) / 60_000),
    ]).toEqual([[], "new", 1]);
    await store.commit(lane, "x:a", { stamp: "x:b", checkpoint, views: views(null) });
    expect([await viewOf(env), Number(await cli("exists", copies))]).toEqual([undefined, 0]);
    await store.commit(lane, "x:b", {
      stamp: "x:c",
      checkpoint,
      views: [{ ...views("brief")[0], ttlMs: 200 }],
    });
    await expect
      .poll(() =>
        store
          .lostViews(lane)
          .then(() => cli("exists", copies))
          .then(Number),
      )
      .toBe(0);

    const plain = {
      ...env,
      AFTERLOOP_REDIS_CLUSTER: "",
      AFTERLOOP_REDIS_URL: `${env.AFTERLOOP_REDIS_URL}:${nodes[1].port}`,
    };
    await expect((await portsOf(plain)).store.lanes(["tally"], 0)).rejects.toThrow(
      "list its nodes in redis.cluster",
    );
  });
});

it("a database that Redis lacks is an error, and nothing goes to database 0", async (context) => {
  const env = deployment(context);
  const { store } = await portsOf({ ...env, AFTERLOOP_REDIS_URL: `${env.AFTERLOOP_REDIS_URL}/99` });
  await expect(store.commit(lane, undefined, { stamp: "x:a", checkpoint, begins: true })).rejects.toThrow(
    "DB index is out of range",
  );
  expect(await redisOf(env).keys(`${env.AFTERLOOP_NAMESPACE}:*`)).toEqual([]);
  await expect(portsOf({ ...env, AFTERLOOP_REDIS_URL: `${env.AFTERLOOP_REDIS_URL}/main` })).rejects.toThrow(
    "database's number",
  );
});

it("a reader whose ACL allows only GET has its lessons", async (context) => {
  const env = deployment(context);
  await json(env, ["import", "-"], {
    input: [1, 2]
      .map((run) => JSON.stringify(rejection(run, "protected_path", { time: Date.now() })))
      .join("\n"),
  });
  const user = env.AFTERLOOP_NAMESPACE;
  await redisOf(env).call("acl", "setuser", user, "on", ">secret", `~${user}:*`, "+get");
  const url = env.AFTERLOOP_REDIS_URL.replace("//", `//${user}:secret@`);
  const { loop } = await loopOf({ ...env, AFTERLOOP_REDIS_URL: url });
  expect((await loop.lessons({ stage: "autofix" })).text).toContain("protected paths");
});

it("TLS names the server, for a proxy to route by", async (context) => {
  const names = new Set();
  const proxy = createServer({
    SNICallback: (name, done) => names.add(name) && done(new Error("no such server")),
  });
  await once(proxy.listen(0, "localhost"), "listening");
  onTestFinished(() => void proxy.close());
  await expect(
    viewOf({ ...deployment(context), AFTERLOOP_REDIS_URL: `rediss://localhost:${proxy.address().port}` }),
  ).rejects.toThrow("cannot use Redis");
  expect([...names]).toEqual(["localhost"]);
});
