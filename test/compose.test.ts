import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { BINARY, deployment, json, start, temporaryFolder } from "./support/harness.js";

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
