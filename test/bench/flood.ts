import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createToken } from "@afterloop/app";
import { floodsFor, WEBHOOK_SECRET } from "./flood/floods.js";
import { BUSIEST } from "./mix.js";
import { afterloop, BINARY, quantile, row, short } from "./support.js";

const HEAP_MB = 512;
const EVENTS = 100_000;
/** The default of `read_deadline_ms`, which the server runs with. */
const DEADLINE_MS = 100;
const READ_PAUSE_MS = 10;
const PUBLISH_PAUSE_MS = 250;
const GIVE_UP_MS = 5000;
const PROJECT = "acme/api";

const beside = (file) => fileURLToPath(new URL(file, import.meta.url));
const headersFor = ({ token }) => ({ authorization: `Bearer ${token}`, "content-type": "application/json" });
const signal = (run) => ({
  type: "guardrail.skipped",
  project: PROJECT,
  run,
  stage: "autofix",
  reason: "guardrail_rejected",
  rules: ["protected_path"],
});

/** One token floods each route in turn, while another reads lessons and publishes. */
export async function flood({ deployment, only }) {
  for (const backend of ["embedded", "streaming"])
    await floodServer(backend, await deployment("flood", backend, EVENTS), only);
}

async function floodServer(backend, env, only) {
  const [flooding, other] = ["org/*", "acme/*"].map((pattern) =>
    createToken({ scopes: ["read", "publish", "decide", "metrics"], projects: [pattern] }),
  );
  const server = await startServer(env, [flooding.settings, other.settings]);
  const flooder = fork(beside("flood/flooder.ts"));
  try {
    const client = clientOf(server, other);
    await client.ask("/v1/events", [signal("r1"), signal("r2")]);
    await server.untilIdle();
    await client.during(sleep(2000));
    const idle = await client.during(sleep(5000));
    const results = [];
    for (const one of await listFloods(server, flooding)) {
      if (!only.test(`${backend} ${one.name}`)) continue;
      await server.look();
      flooder.send({ ...one, url: server.url, headers: headersFor(flooding) });
      await once(flooder, "message");
      const ended = once(flooder, "message");
      // What a flood has left to do, such as folding, is part of it.
      const reads = await client.during(ended.then(() => server.untilIdle()));
      const outcomes = Object.entries((await ended)[0]).map(([outcome, count]) => `${count} × ${outcome}`);
      results.push({ ...reads, heapMb: (await server.look()).heapMb });
      report(
        `${backend}, ${one.name}`,
        results.slice(-1),
        idle,
        `flood: ${outcomes.join(", ") || "no answer"}`,
      );
    }
    if (results.length === 0) return;
    const detail = `resident ${short((await server.look()).residentMb)} MB; idle p99 ${short(quantile(idle.times, 0.99))} ms`;
    if (!report(`Lessons p99 in ${results.length} floods, to idle: ${backend}`, results, idle, detail))
      process.exitCode = 1;
  } finally {
    flooder.kill();
    server.child.kill("SIGKILL");
  }
}

async function startServer(deployment, tokens) {
  const home = deployment.AFTERLOOP_DATA;
  const file = join(home, "afterloop.yaml");
  writeFileSync(file, JSON.stringify({ tokens }));
  const env = {
    ...deployment,
    HOME: home,
    XDG_CONFIG_HOME: home,
    AFTERLOOP_CONFIG: file,
    AFTERLOOP_GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET,
  };
  await afterloop(env, "replay");
  const execArgv = [`--max-old-space-size=${HEAP_MB}`, "--require", beside("flood/observer.cjs")];
  const child = fork(BINARY, ["serve", "--port", "0"], { env, cwd: home, execArgv, silent: true });
  let log = "";
  child.stdout.resume();
  child.stderr.on("data", (more) => (log += more));
  const died = once(child, "close").then(() =>
    Promise.reject(new Error(`serve has ended:\n${log.slice(-2000)}`)),
  );
  died.catch(() => {});
  while (!log.includes('"serving"')) await Promise.race([sleep(50), died]);

  return {
    child,
    url: /"url":"(.*?)"/.exec(log)[1],
    /** What the observer has to say. Rejects if the server has ended. */
    async look() {
      child.send("look", () => {});
      return (await Promise.race([once(child, "message"), died]))[0];
    },
    /** Until its main thread has used under a quarter of a core, or for half a minute. */
    async untilIdle() {
      for (let rounds = 0; rounds < 120; rounds++) {
        const before = cpuMsOf(child.pid);
        await Promise.race([sleep(250), died]);
        if (cpuMsOf(child.pid) - before < 250 / 4) return;
      }
    },
  };
}

/** From the routes that Fastify has been given, and the pages that an export has. */
async function listFloods(server, token) {
  const { ask } = clientOf(server, token);
  const openApi = JSON.parse((await ask("/openapi.json")).body);
  const { files } = JSON.parse((await ask("/v1/pages", { project: BUSIEST, home: BUSIEST })).body);
  const routes = (await server.look()).routes.filter(({ method }) => method !== "HEAD");
  return floodsFor(routes, openApi, [...Object.keys(files), "events.html"]);
}

function clientOf({ url, child: { pid } }, token) {
  const kept = new Agent({ keepAlive: true });

  async function ask(path, body, agent = kept) {
    const options = {
      method: body ? "POST" : "GET",
      headers: headersFor(token),
      agent,
      signal: AbortSignal.timeout(GIVE_UP_MS),
    };
    const sent = request(url + path, options).on("error", () => {});
    const [response] = await once(sent.end(body && JSON.stringify(body)), "response");
    const answer = { body: await text(response), headers: response.headers };
    if (response.statusCode !== 200) throw new Error(`${path} answered ${response.statusCode}`);
    return answer;
  }

  /** One reader keeps its connection, and another opens one for each read. A third client publishes. */
  async function during(work) {
    const [times, failures] = [[], []];
    let [isOver, worstCpuMs] = [false, 0];
    const repeat = async (pauseMs, task) => {
      while (!isOver)
        await task()
          .catch(({ message }) => failures.push(message))
          .then(() => sleep(pauseMs));
    };
    const read = async (agent) => {
      const [began, cpuBefore] = [performance.now(), cpuMsOf(pid)];
      const { body, headers } = await ask(`/v1/lessons?project=${PROJECT}&stage=autofix`, undefined, agent);
      times.push(performance.now() - began);
      worstCpuMs = Math.max(worstCpuMs, cpuMsOf(pid) - cpuBefore);
      if (headers["afterloop-fallback"] || !body.includes("protected_path"))
        throw new Error("no lesson was read");
    };
    await Promise.all([
      work.finally(() => (isOver = true)),
      repeat(READ_PAUSE_MS, () => read(kept)),
      repeat(READ_PAUSE_MS, () => read(false)),
      repeat(PUBLISH_PAUSE_MS, () => ask("/v1/events", signal(`r${Date.now()}`))),
    ]);
    return { times, failures, worstCpuMs };
  }
  return { ask, during };
}

/** For how long the process's main thread has had a core. Other work on the machine adds nothing to that. */
function cpuMsOf(pid) {
  const file = `/proc/${pid}/schedstat`;
  return existsSync(file) ? Number.parseInt(readFileSync(file, "utf8"), 10) / 1e6 : 0;
}

/** Prints a row for these results together. False if a read was late, or any request failed. */
function report(measure, results, idle, detail) {
  const times = results.flatMap(({ times }) => times);
  const failures = results.flatMap(({ failures }) => failures);
  const late = times.filter((ms) => ms > DEADLINE_MS).length;
  const most = (figure) => short(Math.max(...results.map((result) => result[figure])));
  const [p99, worst] = [0.99, 1].map((share) => quantile(times, share) ?? GIVE_UP_MS);
  const parts = [
    `${times.length} reads, p99 ${short(p99)} ms, worst ${short(worst)} ms (${most("worstCpuMs")} of the server's CPU)`,
    late > 0 && `**${late} late**`,
    failures[0] && `**${failures.length} failed: ${failures[0]}**`,
    `heap ${most("heapMb")} MB`,
    detail,
  ];
  row(measure, `all ≤ ${DEADLINE_MS} ms`, p99 / quantile(idle.times, 0.99), parts.filter(Boolean).join("; "));
  return late === 0 && failures.length === 0;
}
