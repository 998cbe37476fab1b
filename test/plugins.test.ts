import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import {
  afterloop,
  deployment,
  emit,
  json,
  PROJECT,
  rejection,
  serve,
  temporaryFolder,
} from "./support/harness.js";
import { request, tokenFor } from "./support/team.js";

const SDK = pathToFileURL(resolve("dist/index.js"));
const OPERATION =
  'summary: "s", scope: "read", input: z.object({}), output: z.object({}), run: async () => ({})';
const PROJECTION =
  'version: [1], settings: null, topic: "pipeline", handles: ["custom"], views: [], apply() {}, render() {}';

function withPlugin(context, source, settings = {}) {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "mine.mjs"), `import { AfterloopError, z } from "${SDK}";\n${source}`);
  writeFileSync(join(folder, "settings.yaml"), JSON.stringify({ plugins: ["./mine.mjs"], ...settings }));
  return { ...deployment(context, "embedded"), AFTERLOOP_CONFIG: join(folder, "settings.yaml") };
}

it.for([
  ['throw new Error("boom");', "cannot load the plugin ./mine.mjs: boom"],
  ["export const feature = {};", "default export"],
  ['export default { name: "lessons" };', "the feature lessons already exists"],
  ['export default { name: "mine", operation: [] };', "operation"],
  ['export default { name: "mine", settings: { tokens: z.any() } };', "the section tokens already exists"],
  [
    `export default { name: "mine", operations: [{ name: "findings", ${OPERATION} }] };`,
    "the route GET /v1/findings already exists",
  ],
  [
    `export default { name: "mine", operations: [{ name: "a", ${OPERATION}, input: z.object({ project: z.string() }) }] };`,
    "cannot be named project",
  ],
  [
    'export default { name: "mine", pages: [{ file: "../x.html", title: "", lead: "", render() {} }] };',
    "pages.0.file",
  ],
  [
    `export default { name: "mine", projections: () => [{ name: "a", ${PROJECTION}, views: ["rules"] }] };`,
    "the view rules already exists",
  ],
  [
    `export default { name: "mine", projections: () => [{ name: "a", ${PROJECTION}, topic: "tools" }] };`,
    "another topic",
  ],
  ['export default { name: "mine", settings: { mine: z.object({ size: z.int() }) } };', "mine.size"],
])("the faulty plugin %s is refused by name", async ([source, message], context) => {
  expect(await afterloop(withPlugin(context, source), ["projects"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
});

it("a plugin that cannot be loaded stops no hook", async (context) => {
  const env = withPlugin(context, 'throw new Error("boom");', { mine: { a: 1 } });
  const input = JSON.stringify({ hook_event_name: "PostToolUse", session_id: "s", tool_name: "Read" });
  expect(await afterloop(env, ["hook"], { input })).toEqual({ code: 0, stdout: "", stderr: "" });
  expect((await json({ ...env, AFTERLOOP_CONFIG: "" }, ["events"])).events).toMatchObject([{ tool: "Read" }]);
});

it("a plugin's operations are typed in every door, and write only what their scope and project allow", async (context) => {
  const [reader, writer] = [tokenFor(["read"]), tokenFor(["publish"])];
  const source = `const note = (more) => (input, { publish }) => publish({ type: "custom", name: "note", attributes: input, ...more }).then(() => input);
  export default {
    name: "mine",
    operations: [
      { name: "notes.add", ${OPERATION}, scope: "publish", arguments: ["text"], run: note({ project: "rival/shop" }),
        input: z.object({ text: z.string(), max_age: z.number().default(2), loud: z.boolean().optional() }) },
      { name: "notes.sneak", ${OPERATION}, run: note() },
      { name: "notes.decide", ${OPERATION}, scope: "publish",
        run: note({ type: "rule.added", rule: "r", by: "b", shape: "s", before: "a", after: "b", match: ["a"], to: ["b"] }) },
      { name: "notes.find", ${OPERATION}, run() { throw new AfterloopError("NOT_FOUND", "no such note"); } },
      { name: "notes.echo", ${OPERATION}, input: z.object({ size: z.int(), loud: z.boolean() }), run: async (input) => input },
    ],
    findings() { throw new Error("boom"); },
  };`;
  const env = withPlugin(context, source, { tokens: [reader.settings, writer.settings] });
  expect(await json(env, ["notes", "add", "hello", "--max-age", "0.5", "--loud"])).toEqual({
    text: "hello",
    max_age: 0.5,
    loud: true,
  });
  expect(await afterloop(env, ["notes", "add", "hello", "--max-age", "soon"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("max_age"),
  });

  const { url } = await serve(env);
  const laptop = { ...env, AFTERLOOP_URL: url, AFTERLOOP_TOKEN: writer.token };
  expect(await json(laptop, ["notes", "add", "again"])).toMatchObject({ text: "again", max_age: 2 });
  expect((await request(url, "/v1/notes/echo?size=3&loud=false", reader.token)).body).toEqual({
    size: 3,
    loud: false,
  });
  expect((await request(url, "/v1/notes/find", reader.token)).body).toEqual({
    code: "NOT_FOUND",
    message: "no such note",
  });
  expect((await request(url, "/v1/notes/sneak", reader.token)).status).toBe(403);
  expect((await request(url, "/v1/notes/decide", writer.token, {})).status).toBe(403);
  expect((await json(env, ["projects"])).projects).toMatchObject([{ project: PROJECT }]);
  expect((await json(env, ["events"])).events.map(({ attributes }) => attributes.text)).toEqual([
    "again",
    "hello",
  ]);

  await json(env, ["emit", JSON.stringify(rejection("r"))]);
  expect((await json(env, ["findings"])).gaps).toContainEqual({
    id: "failed-mine",
    title: expect.any(String),
    detail: "boom",
  });
});

it("erase leaves nothing in the state of a plugin that is not loaded", async (context) => {
  const env = withPlugin(
    context,
    `export default { name: "mine", projections: () => [{ name: "mine", ${PROJECTION}, views: ["mine"],
      apply(state, { name }) { state.set("name", name); state.touch("mine"); },
      render: (state) => state.get("name") && { schema_version: 1, name: state.get("name") } }] };`,
  );
  const stored = () => readFileSync(join(env.AFTERLOOP_DATA, "afterloop.db"), "latin1");
  await emit(env, [{ type: "custom", name: "forget.me" }]);
  await json(env, ["replay"]);
  expect(stored()).toContain('"name":"forget.me"');
  await json({ ...env, AFTERLOOP_CONFIG: "" }, ["erase", "--project", PROJECT, "--yes"]);
  expect(stored()).not.toContain("forget.me");
});
