import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import Ajv from "ajv/dist/2020.js";
import Sqlite from "libsql";
import { expect, it, onTestFinished } from "vitest";
import {
  afterloop,
  BACKENDS,
  deployment,
  emit,
  emptyRedis,
  json,
  lessonCounts,
  realData,
  temporaryFolder,
} from "./support/harness.js";

const NOW = ["--now", "2026-11-01T00:00:00Z"];
const cutReviews = ["r1", "r2", "r3"].map((run) => ({
  type: "review.verdict",
  run,
  item: run,
  time: "2026-10-01T00:00:00Z",
  verdict: "request_changes",
  diff_truncated: true,
}));

it.for(BACKENDS)("real records import whole, and count a rejection once (%s)", async (backend, context) => {
  const env = deployment(context, backend);
  expect((await json(env, ["import", realData(context, "pipeline")])).rejected).toBe(0);
  expect(await lessonCounts(env, ["--stage", "autofix", ...NOW])).toEqual({ "rule:protected_path": 6 });
  const { evidence } = (await json(env, ["findings"])).findings.find(
    ({ id }) => id === "autofix-ineffective",
  );
  expect(evidence.filter(({ run_id }) => run_id === "39194915673-1")).toHaveLength(1);
});

it.for(BACKENDS)(
  "deleting the views and replaying gives the same findings.json (%s)",
  async (backend, context) => {
    const env = deployment(context, backend);
    await json(env, ["import", "-"], { input: JSON.stringify(cutReviews) });
    const before = await json(env, ["findings", ...NOW]);
    expect(before.status).toBe("warning");
    const validate = new Ajv({ validateFormats: false }).compile(
      JSON.parse(readFileSync("schemas/findings.schema.json", "utf8")),
    );
    expect([validate(before), validate({ ...before, status: "fine" })]).toEqual([true, false]);

    if (backend === "streaming") await emptyRedis(env);
    else new Sqlite(join(env.AFTERLOOP_DATA, "afterloop.db")).exec("DELETE FROM views");
    expect((await json(env, ["findings"])).status).toBe("no_data");
    await json(env, ["replay"]);
    expect(await json(env, ["findings", ...NOW])).toEqual(before);
  },
);

it("fails on a severity, and reports a lever that leads nowhere", async (context) => {
  const env = deployment(context, "embedded");
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, "models.yaml"), "review: { budget: 1 }");
  const targets = ["models.yaml#review.budget", "models.yaml#size"].map((ref) => ({ kind: "config", ref }));
  writeFileSync(join(cwd, "afterloop.yaml"), JSON.stringify({ levers: { "review-coverage": { targets } } }));
  await json(env, ["trust"], { cwd });
  await emit(env, cutReviews);
  expect((await afterloop(env, ["findings", "--fail-on", "critical"], { cwd })).code).toBe(0);
  expect(await afterloop(env, ["findings", "--fail-on", "warning"], { cwd })).toMatchObject({
    code: 1,
    stderr:
      "warning: The lever of review-coverage points at models.yaml#size, but the file has no such key.\n",
  });
  expect((await afterloop(env, ["insights", "--finding", "review-coverage"], { cwd })).stdout).toContain(
    "models.yaml#review.budget",
  );
});

it("reads insights from https, within its limits", async (context) => {
  const env = deployment(context, "embedded");
  await emit(env, cutReviews);
  const file = JSON.stringify(await json(env, ["findings"]));
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(env.AFTERLOOP_DATA, name));
  const request =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ");
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const server = createServer(
    { key: readFileSync(key), cert: readFileSync(cert) },
    ({ url, headers }, response) => {
      const location = { "/moved": "/file", "/plain": `http://${headers.host}/file` }[url];
      if (location) response.writeHead(302, { location }).end();
      else response.end(url === "/huge" ? " ".repeat(3e6) + file : file);
    },
  ).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const read = (path) =>
    afterloop({ ...env, NODE_EXTRA_CA_CERTS: cert }, [
      "insights",
      "--source",
      `https://127.0.0.1:${server.address().port}${path}`,
    ]);
  expect((await read("/moved")).stdout).toContain('Proposal for `"review-coverage"`');
  expect((await read("/plain")).stderr).toContain("redirects away from https");
  expect((await read("/huge")).stderr).toContain("larger than 2 MiB");
});
