import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import {
  afterloop,
  BACKENDS,
  deployment,
  emit,
  json,
  lessonCounts,
  loopOf,
  PROJECT,
  rejection,
  temporaryFolder,
} from "./support/harness.js";
import { MASTER, request, team } from "./support/team.js";

const LINT = "rule:semgrep/no-raw-sql";
const catalogue = { [LINT]: "Use the query builder." };
const rejections = (project, rule = "semgrep/no-raw-sql") =>
  [1, 2, 3].map((run) => rejection(run, rule, { project }));

function repository(settings) {
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, "afterloop.yaml"), JSON.stringify(settings));
  return cwd;
}

describe("settings per project", () => {
  it.for(BACKENDS)(
    "hold for their projects alone, and change under a running server (%s)",
    async (backend, context) => {
      const plugins = [resolve("examples/deploys/deploys.mjs")];
      const { url, env, change, output } = await team(context, backend, {
        plugins,
        projects: { "acme/*": { lessons: { catalogue } } },
      });
      const projects = [PROJECT, "acme/web", "rival/shop"];
      await request(
        url,
        "/v1/events",
        MASTER,
        projects.flatMap((project) => rejections(project)),
      );
      // A backlog, so that the next generation is built on a worker thread, which has to load the plugin too.
      await emit(
        env,
        Array.from({ length: 11_000 }, () => ({
          type: "custom",
          name: "deploy.finished",
          attributes: { service: "web" },
        })),
      );
      const counts = () =>
        Promise.all(
          projects.map(
            async (project) =>
              (await request(url, `/v1/lessons?stage=autofix&project=${project}`, MASTER)).body.lessons[0]
                ?.count,
          ),
        );
      await expect.poll(counts).toEqual([3, 3, undefined]);

      change({
        plugins,
        projects: {
          "acme/web": { lessons: { window: 2 } },
          "*": { lessons: { catalogue } },
          [PROJECT]: { lessons: { enabled: false } },
        },
      });
      await expect.poll(counts).toEqual([undefined, 2, 3]);
      await expect
        .poll(async () => (await request(url, "/v1/deploys", MASTER)).body.services)
        .toMatchObject([{ deploys: 11_000 }]);
      await expect
        .poll(async () =>
          (await json(env, ["status"])).projections.filter(({ state }) => state !== "current"),
        )
        .toEqual([]);
      expect(await json(env, ["replay", "--verify", "--only", "lessons"])).toMatchObject({
        ok: true,
        views: 3,
      });

      change({ plugins, projects: { "acme/web": { lessons: { widow: 1 } } } });
      await expect.poll(() => output.stderr).toContain("projects.acme/web: lessons.widow: no such setting");
      expect(await counts()).toEqual([undefined, 2, 3]);
      expect(output.stderr).not.toContain("stalled");
    },
  );

  it("take ids as linters write them, in any letter case", async (context) => {
    const ids = [
      "semgrep/no-raw-sql",
      "@typescript-eslint/no-explicit-any",
      "Style/StringLiterals",
      "eslint(no-unused-vars)",
      "clippy::unwrap_used",
      "Raw SQL",
    ];
    const entries = ids.map((id) => [`rule:${id}`, `Mind ${id}.`]);
    const env = {
      ...deployment(context, "embedded"),
      AFTERLOOP_CONFIG: join(
        repository({ lessons: { max_lessons: 9, catalogue: Object.fromEntries(entries) } }),
        "afterloop.yaml",
      ),
    };
    await emit(env, [
      ...ids.flatMap((id) => [rejection("a", id), rejection("b", id.toUpperCase())]),
      rejection("c", "lint/style/noVar"),
    ]);
    expect(await lessonCounts(env)).toEqual(
      Object.fromEntries(ids.map((id) => [`rule:${id.toLowerCase()}`, 2])),
    );
    expect((await json(env, ["findings"])).gaps).toContainEqual(
      expect.objectContaining({ detail: expect.stringContaining("rule:lint/style/novar (1 time)") }),
    );
  });
});

describe("where a repository's file differs from the server's", () => {
  const SAYS_SO = "the server's settings hold";

  it("the server's hold for a remote client, which says so", async (context) => {
    const { laptop } = await team(context, "embedded", {
      projects: { [PROJECT]: { lessons: { catalogue, window: 20 } } },
    });
    await emit(laptop, rejections(PROJECT));
    const read = (settings) =>
      afterloop(laptop, ["lessons", "--stage", "autofix"], { cwd: repository(settings) });
    expect(await read({ lessons: { min_count: 9 } })).toMatchObject({
      stdout: expect.stringContaining("query builder"),
      stderr: expect.stringContaining(`${SAYS_SO} for ${PROJECT}; those here differ for lessons`),
    });
    expect((await read({ lessons: { window: 20, min_count: 2 } })).stderr).toBe("");
    expect((await loopOf(laptop, { tiers: { pin: "high" } })).logs).toEqual([
      expect.stringContaining("differ for tiers"),
    ]);
    expect((await json(laptop, ["lessons", "--catalogue"])).catalogue).toMatchObject(catalogue);
  });

  it("they hold for a client with broker credentials too, whose replay does not replace them", async (context) => {
    const { env: server, url } = await team(context, "streaming");
    const env = { ...server, AFTERLOOP_CONFIG: "" };
    await emit(env, rejections(PROJECT, "protected_path"));
    await expect
      .poll(async () =>
        (await request(url, "/v1/status", MASTER)).body.projections.every(({ state }) => state === "current"),
      )
      .toBe(true);
    const cwd = repository({ lessons: { window: 2 } });
    for (const command of [["findings"], ["replay", "--only", "lessons"]])
      expect(await afterloop(env, command, { cwd })).toMatchObject({
        code: 0,
        stderr: expect.stringContaining(SAYS_SO),
      });
    expect(await lessonCounts(env)).toEqual({ "rule:protected_path": 3 });
    expect((await afterloop(env, ["findings"])).stderr).toBe("");
  });
});
