import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { VARIABLES } from "@afterloop/config";
import { describe, expect, it, onTestFinished } from "vitest";
import { locate, projectOfRemote } from "../../../config/src/locate.js";
import { loadSettings } from "./load.js";

function folder(yaml) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "afterloop-")));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  if (yaml !== undefined) writeFileSync(join(cwd, "afterloop.yaml"), yaml);
  return cwd;
}
const load = (yaml, env = {}, flags = {}) => loadSettings({ cwd: folder(yaml), env, flags });
const STREAMING = {
  AFTERLOOP_KAFKA_BROKERS: "a:1, b:2",
  AFTERLOOP_REGISTRY_URL: "http://r",
  AFTERLOOP_REDIS_URL: "redis://s",
};

describe("settings", () => {
  it("work with nothing set", () => {
    const cwd = folder();
    expect(loadSettings({ cwd, env: {} })).toMatchObject({
      project: basename(cwd),
      data: join(cwd, ".afterloop"),
      readDeadlineMs: 100,
      streaming: undefined,
    });
  });

  it("take a flag over the environment over the file", () => {
    expect(load("project: file").project).toBe("file");
    expect(load("project: file", { AFTERLOOP_PROJECT: "" }).project).toBe("file");
    expect(load("project: file", { AFTERLOOP_PROJECT: "env" }).project).toBe("env");
    expect(load("project: file", { AFTERLOOP_PROJECT: "env" }, { project: "flag" }).project).toBe("flag");
    expect(load("lessons: {window: 5}", { AFTERLOOP_LESSONS: "OFF" }).sections.general.lessons).toMatchObject(
      {
        window: 5,
        enabled: false,
      },
    );
  });

  it("read a file as people save it", () => {
    expect(load("\ufeff\r\nlog_level: WARN\r\nkafka:\r\nlessons:\r\n  enabled: off\r\n")).toMatchObject({
      logLevel: "warn",
      sections: { general: { lessons: { enabled: false } } },
    });
    expect(load("# nothing yet\n").port).toBe(4680);
  });

  it("start a relative path where it was written", () => {
    const [cwd, other] = [folder(), folder("data: here")];
    const flags = { config: join(other, "afterloop.yaml") };
    expect(loadSettings({ cwd, env: {}, flags }).data).toBe(join(other, "here"));
    expect(loadSettings({ cwd, env: { AFTERLOOP_DATA: "here" }, flags }).data).toBe(join(cwd, "here"));
  });

  it("select the streaming backend with all three addresses, and refuse fewer", () => {
    expect(load("", STREAMING).streaming.kafka.brokers).toEqual(["a:1", "b:2"]);
    expect(() => load("", { ...STREAMING, AFTERLOOP_REDIS_URL: "" })).toThrow("also set AFTERLOOP_REDIS_URL");
  });

  it("let --data select the embedded backend, but not for a hook or a program that names servers", () => {
    const flags = { data: "here" };
    const streams = (sources) =>
      Boolean(loadSettings({ cwd: folder(), env: STREAMING, ...sources }).streaming);
    expect(streams({ flags })).toBe(false);
    expect(load("redis: {url: redis://s}", {}, flags).streaming).toBeUndefined();
    expect(streams({ flags, forHook: true })).toBe(true);
    expect(streams({ flags, overrides: { kafka: { brokers: ["c:3"] } } })).toBe(true);
    expect(streams({ env: { ...STREAMING, AFTERLOOP_DATA: "here" } })).toBe(true);
  });

  it.each([
    ["lessons: {widow: 3}", {}, /afterloop.yaml: lessons.widow: no such setting/],
    ["lessons: {stages: [Review]}", {}, /review never gets lessons/],
    ["- a", {}, /must hold settings by name/],
    ["a: &a [*a]", {}, /not valid YAML/],
    ["registry:\n  password: hunter2: x", {}, /not valid YAML.*line 2/],
    ["", { AFTERLOOP_PORT: "http" }, /^AFTERLOOP_PORT: port: /],
    ["", { AFTERLOOP_REDIS_URL: "http://:hunter2@host" }, /^AFTERLOOP_REDIS_URL: .*redis:\/\//],
  ])("name the cause of %j %j, and echo no credential", (yaml, env, message) => {
    expect(() => load(yaml, env)).toThrow(message);
    expect(() => load(yaml, env)).not.toThrow("hunter2");
  });

  it("refuse a named file that is missing", () => {
    expect(() => load(undefined, {}, { config: "gone.yaml" })).toThrow(/cannot read .*gone.yaml/);
  });

  it("are all in the manual", () => {
    const page = readFileSync("docs/settings.md", "utf8");
    expect(Object.keys(VARIABLES).filter((name) => !page.includes(name))).toEqual([]);
  });
});

describe("the project", () => {
  it.each([
    ["git@example.com:acme/api.git", "acme/api"],
    ["https://user:token@example.com/acme/api.git/", "acme/api"],
    ["ssh://git@example.com:2222/group/sub/api", "group/sub/api"],
    ["/srv/git/api.git", undefined],
    ["file:///srv/git/api.git", undefined],
  ])("of the remote %s is %s", (url, project) => {
    expect(projectOfRemote(url)).toBe(project);
  });

  it("and the data folder are shared by worktrees and subfolders", () => {
    const home = folder();
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
        cwd: home,
        stdio: "pipe",
      });
    git("init");
    git("remote", "add", "fork", "git@example.com:me/api.git");
    git("remote", "add", "origin", "git@example.com:acme/api.git");
    git("commit", "--allow-empty", "-m", "first");
    const root = join(folder(), "tree");
    git("worktree", "add", root);
    mkdirSync(join(root, "src"));
    expect(locate(join(root, "src"))).toEqual({ root, home, project: "acme/api" });
  });
});
