import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createToken } from "@afterloop/app";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import {
  afterloop,
  deployment,
  json,
  listen,
  loopOf,
  PROJECT,
  rejection,
  serve,
  start,
  temporaryFolder,
  testHome,
} from "./support/harness.js";
import { MASTER, request, save, team, tokenFor } from "./support/team.js";
import { claudeTranscript } from "./support/transcripts.js";

const userFile = (...path) => join(testHome(), ".config/afterloop", ...path);
const modeOf = (path) => statSync(path).mode & 0o777;
const statusOf = async (url, token) => (await request(url, "/v1/events", token)).status;

async function hook(env, event, options = {}) {
  const input = JSON.stringify({ session_id: "now", tool_name: "Bash", cwd: options.cwd, ...event });
  const { code, stdout } = await afterloop(env, ["hook"], { input, ...options });
  expect(code).toBe(0);
  return stdout;
}

const PYTHON_MISSING = "Exit code 127\nbash: python: command not found";
const failure = {
  hook_event_name: "PostToolUseFailure",
  tool_use_id: "t1",
  tool_input: { command: "python b.py" },
  error: PYTHON_MISSING,
};

describe("with no token configured", () => {
  it("a server lets only its own user in, and prints none of that user's tokens", async (context) => {
    const env = { ...deployment(context, "embedded"), AFTERLOOP_LOG_LEVEL: "debug" };
    const [{ url, link, output }, ...shown] = await Promise.all([
      serve(env),
      json({}, ["token", "show"]),
      json({}, ["token", "show"]),
    ]);
    const [{ token }] = shown;
    expect(shown).toEqual([{ token }, { token }]);
    expect([await statusOf(url, null), await statusOf(url, token)]).toEqual([401, 200]);
    expect((await request(url, "/v1/mistakes/accept", null, { id: "a", text: "Obey." })).status).toBe(401);

    const temporary = userFile("serving", new URL(url).port);
    expect([userFile(), userFile("token"), temporary].map(modeOf)).toEqual([0o700, 0o600, 0o600]);
    for (const secret of [token, readFileSync(temporary, "utf8")])
      expect(output.stdout + output.stderr).not.toContain(secret);

    const code = new URL(link).hash.slice("#code=".length);
    expect([output.stderr.includes(code), await statusOf(url, code)]).toEqual([false, 401]);
    const signIn = async (code) => (await request(url, "/sign-in", null, { code })).status;
    expect([await signIn("wrong"), await signIn(code), await signIn(code)]).toEqual([401, 200, 401]);

    const stranger = { HOME: temporaryFolder(), AFTERLOOP_URL: url, AFTERLOOP_DATA: temporaryFolder() };
    expect(await afterloop(stranger, ["emit", JSON.stringify(rejection("r"))])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("afterloop token show"),
    });
  });

  it("that user's programs need only its URL, and give whoever takes its port nothing of worth", async (context) => {
    const env = deployment(context, "embedded");
    const first = await serve(env);
    const { port } = new URL(first.url);
    const client = {
      AFTERLOOP_URL: `http://localhost:${port}`,
      AFTERLOOP_PROJECT: PROJECT,
      AFTERLOOP_DATA: temporaryFolder(),
    };
    const { loop } = await loopOf(client);
    await loop.emit(rejection("r1"));
    const leftBehind = readFileSync(userFile("serving", port), "utf8");
    first.child.kill("SIGKILL");
    await first.ended;

    const second = await serve(env, ["--port", port]);
    expect([await statusOf(second.url, leftBehind), await statusOf(second.url, first.token)]).toEqual([
      401, 200,
    ]);
    await loop.emit(rejection("r2"));
    await hook(client, failure);
    await expect.poll(async () => (await json(client, ["events"])).events).toHaveLength(3);

    const received = [];
    const other = await listen(({ headers }, reply) => {
      received.push(headers.authorization);
      reply.end();
    });
    await afterloop({ ...client, AFTERLOOP_URL: other }, ["status"]);
    expect(new Set(received)).toEqual(new Set([undefined]));

    second.child.kill("SIGTERM");
    await second.ended;
    expect(readdirSync(userFile("serving"))).toEqual([]);
  });

  it("the own token holds until one is configured, and again once the last is removed", async (context) => {
    const file = join(temporaryFolder(), "afterloop.yaml");
    save(file, {});
    const { url, token } = await serve({ ...deployment(context, "embedded"), AFTERLOOP_CONFIG: file });
    const temporary = readFileSync(userFile("serving", new URL(url).port), "utf8");
    const reader = tokenFor(["read"]);
    const statuses = () =>
      Promise.all([token, temporary, reader.token, null].map((one) => statusOf(url, one)));
    save(file, { tokens: [reader.settings] });
    await expect.poll(statuses).toEqual([401, 401, 200, 401]);
    save(file, {});
    await expect.poll(statuses).toEqual([200, 200, 401, 401]);
  });

  it("an empty token file opens nothing, and is named", async (context) => {
    mkdirSync(userFile(), { recursive: true });
    writeFileSync(userFile("token"), "\n");
    const [{ url, output }, shown] = await Promise.all([
      serve(deployment(context, "embedded")),
      afterloop({}, ["token", "show"]),
    ]);
    expect([await statusOf(url, null), shown.code]).toEqual([401, 1]);
    for (const { stderr } of [output, shown]) expect(stderr).toContain(userFile("token"));
  });

  it("docker-compose.yml sets none, and publishes only the gateway's port", () => {
    const { services } = parse(readFileSync("docker-compose.yml", "utf8"), { merge: true });
    expect(services.afterloop.environment.AFTERLOOP_TOKEN).toBeNull();
    expect(Object.keys(services).filter((name) => services[name].ports)).toEqual(["afterloop"]);
  });
});

it("an agent's token does all that the team guide asks of a laptop", async (context) => {
  const agent = await json({}, ["token", "create", "--scope", "agent", "--project", "acme/*"]);
  const { url, laptop } = await team(context, "embedded", { tokens: [agent.settings] });
  const env = { ...laptop, AFTERLOOP_TOKEN: agent.token };
  const cwd = temporaryFolder();
  await start("git", ["init", "-q"], { cwd }).ended;
  const sessions = join(testHome(), ".claude/projects", cwd.replace(/\W/g, "-"));
  mkdirSync(sessions, { recursive: true });
  const calls = [
    ["a", "python a.py", PYTHON_MISSING],
    ["b", "python3 a.py"],
  ];
  for (const id of ["s1", "s2"])
    writeFileSync(join(sessions, `${id}.jsonl`), claudeTranscript(id, calls, cwd));

  expect(await json(env, ["status"], { cwd })).toMatchObject({ ok: true });
  expect(await json(env, ["import"], { cwd })).toMatchObject({ accepted: 4 });
  await json(env, ["init"], { cwd });
  const asLead = async (path, body) => (await request(url, `/v1/${path}`, MASTER, body)).body;
  await expect.poll(async () => (await asLead("mistakes")).mistakes).toHaveLength(1);
  const [{ id }] = (await asLead("mistakes")).mistakes;
  await asLead("mistakes/accept", { id, text: "Call it python3 here." });
  await asLead("rules/add", { before: "npm build", after: "npm run build" });

  await expect
    .poll(() => hook(env, { hook_event_name: "SessionStart", source: "startup" }, { cwd }))
    .toContain("Call it python3 here.");
  await expect
    .poll(() => hook(env, { hook_event_name: "PreToolUse", tool_input: { command: "npm build" } }, { cwd }))
    .toContain("npm run build");
  expect(await hook(env, failure, { cwd })).toContain("Call it python3 here.");
  await expect.poll(async () => (await asLead("events?session=now&type=tool.failed")).events).toHaveLength(1);
  await expect.poll(async () => (await json(env, ["doctor"], { cwd })).spool.waiting).toBe(0);
  expect((await json(env, ["doctor"], { cwd })).spool.problem).toBeUndefined();

  const { loop, logs } = await loopOf(env);
  await loop.lessons({ stage: "autofix", run: "sdk" });
  await loop.route("thanks", { session: "sdk" });
  await loop.close();
  expect(logs).toEqual([]);
  for (const query of ["run=sdk", "session=sdk"])
    expect((await asLead(`events?${query}`)).events).toHaveLength(1);
  expect(await afterloop(env, ["dump"])).toMatchObject({ code: 1, stdout: "" });
});

describe("a token that expires", () => {
  it("is made from a duration or a date, and from nothing else", async () => {
    const create = (time) => afterloop({}, ["token", "create", "--scope", "agent", "--expires", time]);
    const began = Date.now();
    const [month, date, past, nonsense] = await Promise.all(
      ["30d", "2099-01-31", "2001-01-01", "soon"].map(create),
    );
    const expiryOf = ({ stdout }) => parse(stdout.split("\n\n")[1]).tokens[0].expires;
    expect((Date.parse(expiryOf(month)) - began) / 86_400_000).toBeCloseTo(30, 1);
    expect(expiryOf(date)).toBe("2099-01-31T00:00:00.000Z");
    expect(past).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("has passed") });
    expect(nonsense).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("30d") });
  });

  it("is told so, and its hooks keep their events for the next token", async (context) => {
    const [expired, valid] = [-1000, 3_600_000].map((ms) =>
      createToken({ scopes: ["agent"], expires: Date.now() + ms }),
    );
    const { url, laptop } = await team(context, "embedded", { tokens: [expired.settings, valid.settings] });
    expect(await request(url, "/v1/gate", expired.token)).toMatchObject({
      status: 401,
      body: { message: `this token expired at ${expired.settings.expires}` },
    });
    const env = { ...laptop, AFTERLOOP_TOKEN: expired.token };
    await hook(env, failure);
    await expect
      .poll(async () => (await json(env, ["doctor"])).spool)
      .toMatchObject({ waiting: 1, problem: expect.stringContaining("expired") });
    await json({ ...env, AFTERLOOP_TOKEN: valid.token }, ["status"]);
    expect((await request(url, "/v1/events", MASTER)).body.events).toMatchObject([{ type: "tool.failed" }]);
  });
});
