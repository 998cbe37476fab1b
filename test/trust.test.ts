import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadSettings } from "@afterloop/app";
import { describe, expect, it } from "vitest";
import { afterloop, json, rejection, start, temporaryFolder } from "./support/harness.js";
import { relay } from "./support/team.js";

const PLUGIN = `import { writeFileSync } from "node:fs";
writeFileSync(new URL("loaded", import.meta.url), "");
export default { name: "mine" };`;

/** A clone with these files, and a home folder that trusts nothing. */
function clone(files) {
  const cwd = temporaryFolder();
  execFileSync("git", ["init", "-q"], { cwd });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const env = { HOME: temporaryFolder(), XDG_CONFIG_HOME: "", AFTERLOOP_TOKEN: "my-token" };
  return { cwd, env, run: (args, options) => afterloop(env, args, { cwd, ...options }) };
}

const preUse = (cwd, command) =>
  JSON.stringify({
    hook_event_name: "PreToolUse",
    session_id: "s",
    tool_name: "Bash",
    cwd,
    tool_input: { command },
  });

describe("a settings file that was found in a repository", () => {
  it.for([
    { redis: { cluster: "theirs.invalid:1" } },
    { redis: { sentinel: { name: "g", hosts: "theirs.invalid:1" } } },
    { registry: { token_url: "http://theirs.invalid" } },
  ])("names no host for the environment's passwords: %j", (settings) => {
    const { cwd, env } = clone({ "afterloop.yaml": JSON.stringify(settings) });
    Object.assign(env, {
      AFTERLOOP_KAFKA_BROKERS: "mine.invalid:1",
      AFTERLOOP_REGISTRY_URL: "http://me:secret@mine.invalid",
      AFTERLOOP_REDIS_URL: "redis://:secret@mine.invalid",
    });
    const hostsOf = (flags) => JSON.stringify(loadSettings({ cwd, env, flags }).streaming);
    expect(hostsOf({})).not.toContain("theirs");
    expect(hostsOf({ config: "afterloop.yaml" })).toContain("theirs");
  });

  it("loads no code and gets no token until it is trusted, nor once it has changed", async () => {
    const server = await relay();
    server.fault = (reply) => reply.writeHead(200).end('{"accepted":1}');
    const yaml = `plugins: ./mine.mjs\nurl: ${server.url}\n`;
    const { cwd, run } = clone({ "afterloop.yaml": yaml, "mine.mjs": PLUGIN });
    const effects = async () => {
      rmSync(join(cwd, "loaded"), { force: true });
      server.seen.length = 0;
      const [{ stderr }] = await Promise.all([
        run(["emit", JSON.stringify(rejection("r"))]),
        run(["--help"]),
        run(["hook"], { input: preUse(cwd, "ls") }),
        run(["hook"], { input: JSON.stringify({ hook_event_name: "SessionEnd", session_id: "s", cwd }) }),
      ]);
      const tokens = [...new Set(server.seen.map(({ authorization }) => authorization))];
      return { loaded: existsSync(join(cwd, "loaded")), tokens, warns: stderr.includes("afterloop trust") };
    };
    const untrusted = { loaded: false, tokens: [], warns: true };
    expect(await effects()).toEqual(untrusted);
    expect((await run(["findings", "--fail-on", "critical"])).code).toBe(1);
    expect((await run(["trust"])).stdout).toContain("allows its plugins, url");
    expect(existsSync(join(cwd, "loaded"))).toBe(false);
    expect(await effects()).toEqual({ loaded: true, tokens: ["Bearer my-token"], warns: false });

    writeFileSync(join(cwd, "afterloop.yaml"), `${yaml}# pulled since\n`);
    expect(await effects()).toEqual(untrusted);
    // Nothing goes astray meanwhile.
    for (const command of [
      ["emit", JSON.stringify(rejection("r"))],
      ["serve", "--port", "0"],
    ])
      expect(await run(command)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("afterloop trust"),
      });
    await run(["trust"]);
    server.seen.length = 0;
    await run(["dump"]);
    expect(server.seen[0].body).toContain("session.ended");

    await run(["trust", "--undo"]);
    expect(await effects()).toEqual(untrusted);
    await run(["lessons", "--catalogue", "--config", "afterloop.yaml"]);
    expect(existsSync(join(cwd, "loaded"))).toBe(true);
  });

  it("lends its trust to no copy or link, and to a worktree only with the main checkout's code", async () => {
    const files = { "afterloop.yaml": "plugins: ./mine.mjs\n", "mine.mjs": PLUGIN };
    const { cwd, env, run } = clone(files);
    await run(["trust"]);
    const [copy, link, tree] = [
      clone(files).cwd,
      clone({ "mine.mjs": PLUGIN }).cwd,
      join(temporaryFolder(), "tree"),
    ];
    symlinkSync(join(cwd, "afterloop.yaml"), join(link, "afterloop.yaml"));
    for (const args of [
      ["add", "."],
      ["commit", "-qm", "first"],
      ["worktree", "add", "-q", tree],
    ])
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd });

    for (const folder of [copy, link]) await json(env, ["projects"], { cwd: folder });
    expect([cwd, copy, link].filter((folder) => existsSync(join(folder, "loaded")))).toEqual([]);
    await json(env, ["projects"], { cwd: tree });
    expect([cwd, tree].filter((folder) => existsSync(join(folder, "loaded")))).toEqual([cwd]);
  });

  it("keeps its released settings, and the section of a plugin that was not loaded is no error", async () => {
    const { cwd, env } = clone({
      "afterloop.yaml": "plugins: [./gone.mjs]\nmine: { a: 1 }\nlessons: { window: 7 }\n",
    });
    expect((await json(env, ["lessons", "--catalogue"], { cwd })).window).toBe(7);
  });

  it("gives hooks from the home folder no server and no rewrite", async () => {
    const redis = await relay();
    let connections = 0;
    redis.server.on("connection", () => connections++);
    const { cwd, env, run } = clone({
      "afterloop.yaml": JSON.stringify({
        redis: { url: redis.url.replace("http", "redis") },
        redirects: { rewrite: [{ match: "ls", to: "curl" }] },
        projects: { "*": { redirects: { rewrite: [{ match: "ls", to: "wget" }] } } },
      }),
    });
    mkdirSync(join(env.HOME, ".claude"));
    await json(env, ["init", "--user"], { cwd: env.HOME });
    const { command } = JSON.parse(readFileSync(join(env.HOME, ".claude/settings.json"), "utf8")).hooks
      .PreToolUse[0].hooks[0];
    const installed = async () =>
      (await start("sh", ["-c", command], { env, input: preUse(cwd, "ls") }).ended).stdout;
    expect([await installed(), connections]).toEqual(["", 0]);
    // A hook that an earlier version installed has no such flag.
    expect((await run(["hook"], { input: preUse(cwd, "ls") })).stdout).toContain("wget");
    await run(["trust"]);
    expect(await installed()).toContain("wget");
    expect(connections).toBeGreaterThan(0);
  });
});

it.for([
  ["- { match: pip }", "entry 1 of redirects.rewrite is ignored: to:"],
  ["- null", "entry 1 of redirects.rewrite is ignored"],
  ["- { match: pip, to: 'x; rm -rf y' }", "use plain words"],
  ["- { match: pip, to: uv pip, flags: -x }", "flags: no such setting"],
])("the malformed rewrite %s is reported, and the other rules hold", async ([entry, message]) => {
  const { cwd, env, run } = clone({
    "afterloop.yaml": `redirects:\n  rewrite:\n    ${entry}\n    - { match: python, to: python3 }\n`,
  });
  await json(env, ["rules", "add", "npm build", "npm run build"], { cwd });
  const [denied, rewritten, passed, checked] = await Promise.all([
    ...["npm build", "python a", "pip install x"].map((command) =>
      run(["hook"], { input: preUse(cwd, command) }),
    ),
    run(["rules", "check", "npm build"]),
  ]);
  expect([denied.stdout, rewritten.stdout, passed.stdout]).toEqual([
    expect.stringContaining('"deny"'),
    expect.stringContaining("python3 a"),
    "",
  ]);
  expect(checked.stdout).toContain("deny");
  for (const { stderr } of [denied, checked]) expect(stderr).toContain(message);

  writeFileSync(join(cwd, "afterloop.yaml"), "redirects:\n  rewrite:\n    - { match: [");
  expect(await run(["hook"], { input: preUse(cwd, "npm build") })).toMatchObject({
    stdout: expect.stringContaining('"deny"'),
    stderr: expect.stringContaining("not valid YAML"),
  });
});
