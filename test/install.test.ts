import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { BACKENDS, deployment, rejection, start, temporaryFolder, whenServing } from "./support/harness.js";
import { request } from "./support/team.js";

/** Declarations take half a minute to build, so the installs of one tree share them. */
const BUILD_CACHE = { TURBO_CACHE_DIR: resolve(".cache/install-builds") };

async function succeed(cwd, program, args, env = {}) {
  const { code, stdout, stderr } = await start(program, args, { cwd, env: { ...BUILD_CACHE, ...env } }).ended;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** The working tree as a repository of its own, so that nothing here rebuilds the binary under other tests. */
async function cleanCopy() {
  const copy = temporaryFolder();
  const files = execFileSync("git", ["ls-files", "-z", "-co", "--exclude-standard"], {
    encoding: "utf8",
  }).split("\0");
  for (const file of files.filter(existsSync)) cpSync(file, join(copy, file));
  for (const args of [["init"], ["add", "."], ["commit", "-m", "copy"]]) {
    await succeed(copy, "git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args]);
  }
  return copy;
}

const SOURCES = {
  async tarball(copy) {
    await succeed(copy, "npm", ["ci", "--ignore-scripts", "--prefer-offline"]);
    await succeed(copy, "npm", ["pack"]);
    return join(
      copy,
      readdirSync(copy).find((file) => file.endsWith(".tgz")),
    );
  },
  "git URL": async (copy) => `git+file://${copy}`,
};

const PROGRAM = `import { connect } from "afterloop";
import { tierRouting } from "afterloop/ai";
const loop = await connect();
const counts: number[] = (await loop.lessons({ stage: "autofix", now: Date.UTC(2026, 10) })).lessons.map(({ count }) => count);
tierRouting(await loop.route("hi", { session: 1 }), { low: 1, balanced: 2, high: 3 }).model.toFixed();
// @ts-expect-error
await loop.emit({ type: "guardrail.skipped" }).catch(() => {});
await loop.close();
console.log(JSON.stringify(counts));`;

/** As a user would: the folder is copied beside the installed package, and its own afterloop.yaml is trusted. */
async function runExamplePlugin(app, binary, context) {
  const cwd = join(app, "deploys");
  cpSync(join(app, "node_modules/afterloop/examples/deploys"), cwd, { recursive: true });
  const strictly = ["--strict", "--checkJs", "--noEmit", "--module", "nodenext", "--target", "es2023"];
  await succeed(cwd, resolve("node_modules/.bin/tsc"), [...strictly, "deploys.mjs"]);
  await succeed(cwd, process.execPath, ["--test"]);

  for (const backend of BACKENDS) {
    const env = { ...deployment(context, backend), XDG_CONFIG_HOME: temporaryFolder() };
    const run = (...args) => start(binary, args, { cwd, env }).ended;
    expect(await run("deploys")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("afterloop trust"),
    });
    await run("trust");
    const server = start(binary, ["serve", "--port", "0"], { cwd, env });
    const { url } = await whenServing(server, env);
    const failed = {
      type: "custom",
      name: "deploy.finished",
      attributes: { service: "<b>web</b>", ok: false },
    };
    await run("emit", JSON.stringify([failed, { ...failed, project: "acme/payments" }]));

    const services = [{ service: "<b>web</b>", deploys: 1, failing: 1 }];
    await expect
      .poll(async () => (await request(url, "/v1/deploys?failing=true")).body)
      .toEqual({ services });
    expect(await run("deploys", "--failing")).toEqual({
      code: 0,
      stdout: expect.stringContaining("1 deployed"),
      stderr: "",
    });
    expect((await run("--help")).stdout).toContain("show each service's deploys");
    expect((await request(url, "/openapi.json")).body.paths).toHaveProperty("/v1/deploys");
    expect((await request(url, "/")).text).toContain('<a href="deploys.html">Deploys</a>');
    expect((await request(url, "/deploys.html")).text).toContain("&lt;b>web&lt;/b>");
    const statusOf = async (project) => (await request(url, `/v1/findings?project=${project}`)).body.status;
    await expect
      .poll(async () => [await statusOf("acme/api"), await statusOf("acme/payments")])
      .toEqual(["no_data", "warning"]);
    server.child.kill();
  }
}

describe("the package", () => {
  it.for(Object.keys(SOURCES))(
    "installs from a %s, with a binary and a typed SDK",
    { timeout: 420_000 },
    async (source, context) => {
      const app = temporaryFolder();
      writeFileSync(join(app, "package.json"), '{"type":"module"}');
      const args = [
        "install",
        "--prefer-offline",
        "--no-audit",
        "--loglevel",
        "warn",
        await SOURCES[source](await cleanCopy()),
      ];
      const { code, stderr } = await start("npm", args, { cwd: app, env: BUILD_CACHE }).ended;
      expect([code, stderr.match(/^npm warn.*/gm)], stderr).toEqual([0, null]);
      writeFileSync(join(app, "main.ts"), PROGRAM);
      await succeed(app, resolve("node_modules/.bin/tsc"), [
        "--strict",
        "--module",
        "nodenext",
        "--target",
        "es2022",
        "main.ts",
      ]);

      const events = [1, 2, 3, 4, 5, 6].map((run) =>
        JSON.stringify(rejection(run, "protected_path", { time: "2026-10-19T03:30:35Z" })),
      );
      writeFileSync(join(app, "events.jsonl"), events.join("\n"));
      const binary = join(app, "node_modules/.bin/afterloop");
      if (source === "tarball") await runExamplePlugin(app, binary, context);
      for (const backend of source === "tarball" ? BACKENDS : ["embedded"]) {
        const env = deployment(context, backend);
        await succeed(app, binary, ["import", "events.jsonl"], env);
        expect(
          await succeed(app, binary, ["lessons", "--stage", "autofix", "--now", "2026-11-01T00:00:00Z"], env),
        ).toContain("protected paths");
        expect(await succeed(app, process.execPath, ["main.js"], env)).toBe("[6]\n");
        await succeed(app, binary, ["rules", "add", "npm build", "npm run build"], env);
        const input = JSON.stringify({
          hook_event_name: "PreToolUse",
          tool_name: "Bash",
          tool_input: { command: "npm build" },
        });
        expect((await start(binary, ["hook"], { cwd: app, env, input }).ended).stdout).toContain(
          "npm run build",
        );
      }
    },
  );
});
