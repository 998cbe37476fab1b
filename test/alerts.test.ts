import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, it } from "vitest";
import {
  afterloop,
  BACKENDS,
  deployment,
  emit,
  emptyRedis,
  json,
  listen,
  PROJECT,
  serve,
  temporaryFolder,
} from "./support/harness.js";
import { request, save } from "./support/team.js";

const SECRET = `whsec_${Buffer.from("a secret of the receiver's").toString("base64")}`;
const run = (name, outcome, more) => ({ type: "run.finished", run: name, outcome, ...more });

async function setUp(context, backend, receivers, settings) {
  const receiver = { status: 200, tried: [], taken: [] };
  const url = await listen(async (asked, response) => {
    const body = await text(asked);
    const alert =
      asked.url === "/signed" ? new Webhook(SECRET).verify(body, asked.headers) : JSON.parse(body);
    receiver.tried.push(alert);
    if (receiver.status === 200) receiver.taken.push({ ...alert, path: asked.url });
    response.writeHead(receiver.status).end();
  });
  const file = join(temporaryFolder(), "afterloop.yaml");
  save(file, { ...settings, alerts: receivers.map(({ path, ...rest }) => ({ url: url + path, ...rest })) });
  return { receiver, env: { ...deployment(context, backend), AFTERLOOP_CONFIG: file } };
}

it.for(BACKENDS)(
  "a change alerts once, through a restart and a failing receiver, and history never (%s)",
  async (backend, context) => {
    const { receiver, env } = await setUp(context, backend, [{ path: "/signed", secret: SECRET }]);
    const changes = () => receiver.taken.map(({ project, type, key }) => `${project} ${type} ${key}`);
    const post = (url, events) => request(url, "/v1/events", undefined, events);
    await emit(env, [run("r0", "failed", { project: "old", time: Date.now() - 3 * 86_400_000 })]);
    receiver.status = 503;
    const first = await serve(env);
    await post(first.url, run("r1", "failed"));
    await expect.poll(() => receiver.tried.length).toBeGreaterThan(1);
    first.child.kill("SIGTERM");
    expect((await first.ended).stderr.match(/receiver of alerts fails/g)).toHaveLength(1);

    receiver.status = 200;
    const { url } = await serve(env);
    await expect.poll(changes).toEqual([`${PROJECT} finding.opened runs-failed`]);
    expect(new Set(receiver.tried.map(({ id }) => id)).size).toBe(1);

    await post(url, run("r2", "failed"));
    if (backend === "streaming") await emptyRedis(env);
    await json(env, ["replay"]);
    await post(
      url,
      Array.from({ length: 10 }, (_, number) => run(`s${number}`, "success")),
    );
    await expect.poll(changes).toHaveLength(2);
    await post(url, run("r3", "failed"));
    const story = ["opened", "resolved", "opened"].map(
      (change) => `${PROJECT} finding.${change} runs-failed`,
    );
    await expect.poll(changes).toEqual(story);
    expect(new Set(receiver.taken.map(({ id }) => id)).size).toBe(3);
  },
);

it("each receiver gets its projects and severities, as text, and nothing that is muted", async (context) => {
  const receivers = [
    { path: "/slack", format: "slack" },
    { path: "/pager", min_severity: "critical", projects: "acme/*" },
  ];
  const rules = [
    { id: "deploys", title: "<!channel> & co", type: "custom", where: { "attributes.ok": false }, count: 1 },
  ];
  const { receiver, env } = await setUp(context, "embedded", receivers, {
    projects: { [PROJECT]: { diagnostics: { rules } } },
  });
  const missing = (session) => ({
    type: "tool.failed",
    session,
    tool: "Bash",
    command: "fd x",
    error: "bash: fd: command not found",
  });
  await emit(env, [
    run("r1", "failed"),
    run("r1", "failed", { project: "other" }),
    missing("s1"),
    missing("s2"),
  ]);
  const check = async (...flags) =>
    (await afterloop(env, ["findings", "--fail-on", "critical", ...flags])).code;
  await json(env, ["findings", "mute", "runs-failed", "--until", "2099-01-01", "--reason", "known"]);
  expect([await check(), await check("--now", "2099-01-02")]).toEqual([0, 1]);

  const { url } = await serve(env);
  await request(url, "/v1/events", undefined, { type: "custom", name: "deploy", attributes: { ok: false } });
  const at = (path) => receiver.taken.filter((one) => one.path === path);
  await expect
    .poll(() =>
      at("/slack")
        .map(({ text }) => text.split("\n").slice(0, 2).join(" | "))
        .sort(),
    )
    .toEqual([
      expect.stringMatching(/^acme\/api: a proposal waits \| .*fd/),
      "acme/api: warning finding opened | &lt;!channel&gt; &amp; co",
      "other: critical finding opened | Runs are failing",
    ]);
  expect(at("/pager")).toEqual([]);
  await json(env, ["findings", "unmute", "runs-failed"]);
  await expect
    .poll(() => at("/pager"))
    .toMatchObject([{ type: "finding.opened", key: "runs-failed", severity: "critical" }]);
  expect(await check()).toBe(1);
});
