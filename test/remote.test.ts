import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startRedis } from "@afterloop/infra";
import { describe, expect, it, onTestFinished } from "vitest";
import {
  afterloop,
  BACKENDS,
  deployment,
  emit,
  json,
  lessonCounts,
  loopOf,
  need,
  PROJECT,
  rejection,
  serve,
  temporaryFolder,
} from "./support/harness.js";
import { MASTER, relay, request, team, tokenFor } from "./support/team.js";
import { claudeTranscript } from "./support/transcripts.js";

const PROTECTED = { "rule:protected_path": 2 };
const twice = [rejection("r1"), rejection("r2")];
const hang = () => {};
const loginPage = (reply) => reply.writeHead(200, { "content-type": "text/html" }).end("<h1>Sign in</h1>");
const otherJson = (reply) => reply.writeHead(200, { "content-type": "application/json" }).end('{"text":7}');
const reset = (reply) => reply.destroy();

async function hook(env, event) {
  const input = JSON.stringify({ session_id: "s1", tool_name: "Bash", ...event });
  const { code, stdout } = await afterloop(env, ["hook"], { input });
  expect(code).toBe(0);
  return stdout ? JSON.parse(stdout).hookSpecificOutput : undefined;
}
const gate = (env, command) => hook(env, { hook_event_name: "PreToolUse", tool_input: { command } });
const failure = (tool_use_id) => ({
  hook_event_name: "PostToolUseFailure",
  tool_use_id,
  tool_input: { command: "cat x" },
  error: "Exit code 1\ncat: x: No such file or directory",
});
const spooled = ({ AFTERLOOP_DATA: data }) =>
  readdirSync(data, { recursive: true }).filter((path) => /spool.*\.json$/.test(path));

describe("with only a URL and a token", () => {
  it.for(BACKENDS)("the SDK does all that it does on a log of its own (%s)", async (backend, context) => {
    const { laptop, url } = await team(context, backend, { tiers: { bookkeeping_tools: ["write_notes"] } });
    const [{ loop, logs }, other] = [await loopOf(laptop), (await loopOf(laptop)).loop];
    await other.emit([
      ...twice,
      ...Array.from({ length: 2500 }, (_, item) => ({ type: "item.kicked", item, reason: "x".repeat(480) })),
    ]);
    await expect
      .poll(async () => (await loop.lessons({ stage: "autofix", run: 7 })).text)
      .toContain("protected paths");
    await expect(loop.emit({ type: "nope" })).rejects.toMatchObject({ code: "INVALID_EVENT" });
    await expect(loop.emit(rejection("r", "x", { project: "rival/shop" }))).rejects.toMatchObject({
      code: "FORBIDDEN",
    });

    await json(laptop, ["rules", "add", "npm build", "npm run build"]);
    await expect
      .poll(async () => (await loop.checkCommand("npm build", { session: "s" })).command)
      .toBe("npm run build");
    expect(await loop.knowledge("anything")).toEqual([]);

    const turn = await loop.route("hi", { session: "s" });
    expect([turn.toolCall({ name: "write_notes" }), turn.toolCall({ name: "write_file" })]).toEqual([
      "low",
      "balanced",
    ]);
    loop.subagentStarted({ session: "t", subagent: "a" });
    expect((await loop.route("capital of France", { session: "t" })).rule).toBe("active-subagent-floor");
    await loop.close();

    const typesOf = async (query) =>
      (await request(url, `/v1/events?${query}`, MASTER)).body.events.map(({ type }) => type);
    expect(await typesOf("type=item.kicked&limit=9000")).toHaveLength(2500);
    expect(await typesOf("run=7")).toContain("lessons.loaded");
    expect((await typesOf("session=s")).sort()).toEqual(["gate.fired", "turn.escalated", "turn.routed"]);
    expect(logs.filter((message) => !message.startsWith("Tier escalated"))).toEqual([]);
    expect(existsSync(join(laptop.AFTERLOOP_DATA, "afterloop.db"))).toBe(false);
  });

  it("the commands answer as they do at the server", async (context) => {
    const { laptop, env } = await team(context);
    const cwd = temporaryFolder();
    const arc = [
      ["a", "npm build", "Exit code 1"],
      ["b", "npm run build"],
    ];
    for (const session of ["s1", "s2"])
      writeFileSync(join(cwd, `${session}.jsonl`), claudeTranscript(session, arc));
    const imported = await afterloop(laptop, ["import", cwd]);
    expect(imported).toMatchObject({ code: 0, stderr: expect.stringContaining(laptop.AFTERLOOP_URL) });
    await emit(laptop, [...twice, { type: "run.finished", run: "r1", outcome: "failed" }]);
    await json(laptop, ["rules", "approve", (await json(laptop, ["rules", "list"])).candidates[0].id]);
    expect((await json(env, ["rules", "list"])).rules).toMatchObject([{ by: "ana" }]);

    const now = ["--now", String(Date.now())];
    for (const command of [
      "lessons --stage autofix",
      "findings",
      "insights",
      "rules",
      "rules check npm build",
      "effects",
      "retro",
      "knowledge",
      "events",
      "projects",
      "dead-letters",
      "dump",
    ]) {
      const [there, here] = await Promise.all(
        [env, laptop].map((one) => afterloop(one, [...command.split(" "), ...now])),
      );
      expect([here.code, here.stdout], command + here.stderr).toEqual([0, there.stdout]);
    }
    await Promise.all([
      json(env, ["export", join(cwd, "there"), ...now]),
      json(laptop, ["export", join(cwd, "here"), ...now]),
    ]);
    expect(readFileSync(join(cwd, "here/rules.html"), "utf8")).toBe(
      readFileSync(join(cwd, "there/rules.html"), "utf8"),
    );
    expect(await json(laptop, ["status"])).toMatchObject({ ok: true, project: PROJECT });
    expect((await afterloop(laptop, ["findings", "--fail-on", "critical"])).code).toBe(1);

    for (const command of [["replay"], ["erase", "--project", PROJECT, "--yes"]])
      expect(await afterloop(laptop, command)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("Run it there"),
      });
    expect(await afterloop({ ...laptop, AFTERLOOP_TOKEN: "wrong" }, ["findings"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("check AFTERLOOP_TOKEN"),
    });
    const mixed = [rejection("r9"), rejection("r9", "x", { project: "rival/shop" })];
    expect(await afterloop(laptop, ["emit", JSON.stringify(mixed)])).toMatchObject({
      code: 1,
      stdout: "1 event accepted, 1 rejected\n",
      stderr: expect.stringContaining("1 event of rival/shop: this token is only for acme/*"),
    });
    expect(existsSync(join(laptop.AFTERLOOP_DATA, "afterloop.db"))).toBe(false);
  });

  it("hooks spool while the server is away, keep its rules, and send later", async (context) => {
    const rewrite = [{ match: "python", to: "python3" }];
    const { laptop, url, env } = await team(context, "embedded", {
      projects: { [PROJECT]: { redirects: { rewrite } } },
    });
    const between = await relay(url);
    const via = { ...laptop, AFTERLOOP_URL: between.url, AFTERLOOP_READ_DEADLINE_MS: "1000" };
    await json(via, ["rules", "add", "npm build", "npm run build"]);
    expect(await hook(via, { hook_event_name: "SessionStart" })).toBeUndefined();
    await expect.poll(() => spooled(via)).toEqual([]);

    between.fault = reset;
    await Promise.all(["a", "b"].map((id) => hook(via, failure(id))));
    expect((await gate(via, "npm build")).permissionDecision).toBe("deny");
    expect((await gate(via, "python a.py")).updatedInput).toEqual({ command: "python3 a.py" });
    expect(spooled(via)).toHaveLength(4);
    expect((await json(via, ["rules", "check", "npm build"])).decision).toBe("deny");
    // Neither a local log nor another server gets them.
    await json({ ...via, AFTERLOOP_URL: "" }, ["status"]);
    await json({ ...via, AFTERLOOP_URL: url }, ["status"]);
    expect(spooled(via)).toHaveLength(4);

    // A spool and a snapshot that came with a clone count for nothing.
    const clone = { ...via, AFTERLOOP_DATA: temporaryFolder() };
    cpSync(via.AFTERLOOP_DATA, clone.AFTERLOOP_DATA, { recursive: true });
    between.fault = undefined;
    between.seen.length = 0;
    await Promise.all([json(clone, ["projects"]), gate(clone, "ls")]);
    expect(between.seen.map(({ path }) => path.split("?")[0])).toContain("/v1/gate");
    expect(spooled(clone)).toHaveLength(4);

    await hook(via, failure("c"));
    await expect.poll(() => spooled(via)).toEqual([]);
    expect(await lessonCounts(env, ["--stage", "session"])).toEqual({ "tool:missing_path": 3 });
    await expect
      .poll(
        async () =>
          (await hook(via, { hook_event_name: "SessionStart", session_id: "s2" }))?.additionalContext,
      )
      .toContain("Do not guess paths");
    const [{ id, stopped }] = (await json(via, ["rules", "list"])).rules;
    expect(stopped).toBe(1);
    await json(via, ["rules", "revoke", id]);
    expect(await gate(via, "npm build")).toBeUndefined();
  });

  it("a gate waits for a silent server once, and spooled events wait for a token that covers them", async (context) => {
    const { laptop, url } = await team(context);
    const between = await relay(url);
    const via = { ...laptop, AFTERLOOP_URL: between.url, AFTERLOOP_READ_DEADLINE_MS: "250" };
    between.fault = hang;
    for (const _ of [1, 2, 3]) expect(await gate(via, "ls")).toBeUndefined();
    expect(between.seen).toHaveLength(1);

    between.fault = undefined;
    await hook({ ...via, AFTERLOOP_PROJECT: "rival/shop" }, failure("a"));
    await hook(via, failure("b"));
    await json(via, ["status"]);
    expect(spooled(via)).toHaveLength(1);
    expect((await json({ ...via, AFTERLOOP_TOKEN: MASTER }, ["projects"])).projects).toHaveLength(2);
    expect(spooled(via)).toEqual([]);
  });
});

describe("while the server fails", () => {
  it("reads keep their deadline and last good answer, and a publish rejects", async (context) => {
    const { laptop, url, env } = await team(context);
    await emit(env, twice);
    await json(env, ["rules", "add", "npm build", "npm run build"]);
    const between = await relay(url);
    const via = {
      ...laptop,
      AFTERLOOP_URL: between.url,
      AFTERLOOP_READ_DEADLINE_MS: "300",
      AFTERLOOP_PUBLISH_TIMEOUT_MS: "1000",
    };
    const { loop, logs } = await loopOf(via);
    await expect.poll(async () => (await loop.lessons({ stage: "autofix" })).lessons).toHaveLength(1);
    await expect
      .poll(async () => (await loop.checkCommand("npm build --token=hunter2")).decision)
      .toBe("deny");
    expect(JSON.stringify(between.seen)).not.toContain("hunter2");
    const elsewhere = await relay(url);
    const redirect = (reply, asked) => reply.writeHead(307, { location: elsewhere.url + asked.url }).end();

    logs.length = 0;
    for (const fault of [hang, reset, loginPage, otherJson, redirect]) {
      between.fault = fault;
      const [known, unknown, verdict, turn, facts] = await Promise.all([
        loop.lessons({ stage: "autofix", run: "another" }),
        loop.lessons({ stage: "session" }),
        loop.checkCommand("cd x && npm build"),
        loop.route("design a distributed consensus algorithm, step by step", { session: fault.name }),
        loop.knowledge(),
        expect(loop.emit(rejection("r3"))).rejects.toMatchObject({ code: "SERVER_UNAVAILABLE" }),
      ]);
      expect([known.lessons.length, unknown, verdict.decision, turn.tier, facts], fault.name).toEqual([
        1,
        { lessons: [], text: "" },
        "deny",
        "balanced",
        [],
      ]);
    }
    expect(logs.filter((message) => message === "lessons.unavailable")).toHaveLength(1);
    expect(elsewhere.seen).toEqual([]);
  });

  it("a publish is retried through a short outage, and counts once", async (context) => {
    const { laptop, url } = await team(context);
    const between = await relay(url);
    const { loop } = await loopOf({ ...laptop, AFTERLOOP_URL: between.url });
    between.fault = async (reply) => {
      between.fault = undefined;
      await request(url, "/v1/events", MASTER, JSON.parse(between.seen.at(-1).body));
      reply.destroy();
    };
    await loop.emit(twice);
    expect(between.seen.filter(({ path }) => path === "/v1/events")).toHaveLength(2);
    expect(await lessonCounts(laptop)).toEqual(PROTECTED);
  });

  it("a server that has lost its store does not wipe a client's last good answer", async (context) => {
    const { server: redis, url: redisUrl } = await need(context, () => startRedis(temporaryFolder()));
    onTestFinished(() => redis.stop());
    const env = { ...deployment(context), AFTERLOOP_REDIS_URL: redisUrl, AFTERLOOP_READ_DEADLINE_MS: "500" };
    const first = await serve(env, ["--only", "lessons"]);
    const { loop, logs } = await loopOf({
      AFTERLOOP_URL: first.url,
      AFTERLOOP_PROJECT: PROJECT,
      AFTERLOOP_READ_DEADLINE_MS: "5000",
    });
    await loop.emit(twice);
    await expect.poll(async () => (await loop.lessons({ stage: "autofix" })).lessons).toHaveLength(1);

    first.child.kill("SIGKILL");
    await Promise.all([first.ended, redis.stop()]);
    await serve(env, ["--only", "lessons", "--port", new URL(first.url).port]);
    expect((await request(first.url, "/v1/lessons?stage=autofix")).body.lessons).toEqual([]);
    expect((await loop.lessons({ stage: "autofix" })).lessons).toHaveLength(1);
    expect(logs).toContain("lessons.unavailable");
  });
});

it("a token that may only publish, or only read, does just that without a warning", async (context) => {
  const [writer, reader] = [tokenFor(["publish"]), tokenFor(["read"])];
  const { laptop, env } = await team(context, "embedded", { tokens: [writer.settings, reader.settings] });
  const [one, other] = await Promise.all(
    [writer, reader].map(({ token }) => loopOf({ ...laptop, AFTERLOOP_TOKEN: token })),
  );
  await one.loop.emit(twice);
  expect((await other.loop.lessons({ stage: "autofix", run: "r3" })).lessons).toHaveLength(1);
  await Promise.all([one.loop.close(), other.loop.close()]);
  expect([one.logs, other.logs, (await json(env, ["events"])).events.length]).toEqual([[], [], 2]);
});

it("the journal says what an agent really got, by the server's holdout", async (context) => {
  const { laptop, url, env } = await team(context, "embedded", { lessons: { holdout: 0.5 } });
  await emit(env, twice);
  const between = await relay(url);
  const { loop } = await loopOf({
    ...laptop,
    AFTERLOOP_URL: between.url,
    AFTERLOOP_READ_DEADLINE_MS: "1000",
  });
  between.fault = hang;
  const late = loop.lessons({ stage: "generation", run: "late" });
  await expect.poll(() => between.seen.at(-1).path).toContain("/v1/advice");
  between.fault = undefined;
  expect((await late).text).toBe("");

  const local = (await loopOf(env)).loop;
  const runs = [1, 2, 3, 4, 5, 6, 7, 8, "x".repeat(201)];
  const blocksOf = (client) => Promise.all(runs.map((run) => client.lessons({ stage: "autofix", run })));
  const blocks = await blocksOf(loop);
  await loop.close();
  expect((await json(env, ["events", "--type", "lessons.loaded"])).events).toHaveLength(9);
  expect((await json(env, ["events", "--run", "late"])).events).toMatchObject([{ ids: [] }]);
  expect(blocks).toEqual(await blocksOf(local));
  expect(new Set(blocks.map(({ lessons }) => lessons.length))).toEqual(new Set([0, 1]));
  expect(await lessonCounts({ ...laptop, AFTERLOOP_LESSONS: "off" })).toEqual({});
});
