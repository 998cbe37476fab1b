// What is sent to each route.
import { createHmac, randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import { projectFolder } from "@afterloop/site";
import { BUSIEST } from "../mix.js";

export const WEBHOOK_SECRET = "the-benchmarks-secret";
const PROJECTS = 10_000;
const MIB = 2 ** 20;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const text = (length) =>
  "npm build --env KEY=value && cat 'a file.txt'\n".repeat(length / 40 + 1).slice(0, length);
const emptyObjects = (count) => `[${Array(count).fill("{}")}]`;
const failure = (project, number, length) => ({
  type: "tool.failed",
  project,
  session: `s${number % 50}`,
  tool: "Bash",
  command: `${number} ${text(length)}`,
  error: `bash: npm: command not found\n${text(length)}`,
});

function logExport(records, outputLength) {
  const record = (number) => ({
    attributes: Object.entries({
      "event.name": "codex.tool_result",
      "conversation.id": `s${number % 50}`,
      call_id: randomUUID().slice(0, 8),
      tool_name: "shell",
      arguments: JSON.stringify({ cmd: "npm build" }),
      output: `Exit code: 1\nOutput:\n${text(outputLength)}`,
    }).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  });
  return JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords: times(records, record) }] }] });
}

const gzipped = (body, headers) => ({
  body: gzipSync(body),
  headers: { "content-encoding": "gzip", ...headers },
});
const webhook = (body, secret) => ({
  body,
  headers: {
    authorization: "",
    "x-github-event": "workflow_run",
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  },
});
const json = (value) => ({ body: JSON.stringify(value) });

/** Each gives the bodies that a flood sends in rotation. */
const BODIES = {
  "10,000 projects": () =>
    times(PROJECTS / 500, (batch) =>
      json(
        times(500, (index) => `org/new-${500 * batch + index}`).flatMap((project) => [
          failure(project, batch, 20),
          { type: "review.signal", project, run: `r${batch}`, axes: ["types"] },
        ]),
      ),
    ),
  "one event": () => [json(failure(BUSIEST, 0, 20))],
  "1 MB of events": () => [json(times(200, (number) => failure(BUSIEST, number, 2000)))],
  "1 MB of empty objects": () => [{ body: `[${times(34, () => emptyObjects(10_000))}]` }],
  "one event with 1 MB of rules": () => [
    json({
      type: "guardrail.skipped",
      run: "r",
      stage: "s",
      reason: "r",
      rules: times(9000, (number) => number + text(100)),
    }),
  ],
  "17 MB gzipped, of records": () => [gzipped(logExport(10_000, 1300))],
  "17 MB gzipped, of one record": () => [gzipped(logExport(1, 16 * MIB))],
  "gzipped empty objects": () => [gzipped(`{"resourceSpans":${emptyObjects(740_000)}}`)],
  "gzipped empty messages": () => [
    gzipped(Buffer.alloc(2_900_000, Buffer.from([0x0a, 0])), { "content-type": "application/x-protobuf" }),
  ],
  "17 MB, not gzipped": () => [{ body: Buffer.from(logExport(10_000, 1300)) }],
  "24 MB, wrongly signed": () => [webhook(Buffer.alloc(24 * MIB, " "), "a guess")],
  "24 MB, signed": () => [webhook(Buffer.from(emptyObjects(8 * MIB)), WEBHOOK_SECRET)],
  "10,000 ids": () => [json({ ids: times(10_000, () => randomUUID()) })],
};

/** Beside the flood that every route gets. */
const SPECIAL = {
  "POST /v1/events": [
    { body: "10,000 projects", seconds: 6 },
    { body: "one event", senders: 300 },
    { body: "1 MB of events" },
    { body: "1 MB of empty objects" },
    { body: "one event with 1 MB of rules" },
    { body: "one event", stalls: "in the body", senders: 3000 },
    { body: "1 MB of events", stalls: "in the body", senders: 600 },
  ],
  "POST /v1/logs": [
    { body: "17 MB gzipped, of records", seconds: 6 },
    { body: "17 MB gzipped, of one record" },
    { body: "17 MB, not gzipped" },
    { body: "17 MB, not gzipped", stalls: "in the body" },
  ],
  "POST /v1/traces": [{ body: "gzipped empty objects" }, { body: "gzipped empty messages" }],
  "POST /v1/github": [
    { body: "24 MB, wrongly signed" },
    { body: "24 MB, signed" },
    { body: "24 MB, wrongly signed", stalls: "in the body" },
  ],
  "POST /v1/calls/known": [{ body: "10,000 ids" }],
  "GET /v1/events": [{ stalls: "before the answer", senders: 200, seconds: 6 }],
  "GET /v1/dump": [{ stalls: "before the answer", senders: 200 }],
  "GET /v1/lessons": [{ senders: 300 }],
  "GET /healthz": [{ stalls: "at once", senders: 3000 }],
};

/** Fills the fields that the route's schema requires. Free text is as long as `length`. */
function fieldsFor({ properties = {}, required = [] } = {}, length) {
  const valueFor = (name, { type, enum: choices }) =>
    choices?.[0] ??
    { array: [], integer: 1, number: 1 }[type] ??
    (/^(text|command|error)$/.test(name) ? text(length) : "x");
  return Object.fromEntries(required.map((name) => [name, valueFor(name, properties[name])]));
}

/** Returns a function that gives the flood's bodies in turn, one for each request. */
export function bodiesOf({ method, body, schema }) {
  const plain = () =>
    method === "POST" ? [10_000, 90_000, 900_000].map((length) => json(fieldsFor(schema, length))) : [{}];
  const bodies = (BODIES[body] ?? plain)();
  let sent = 0;
  return () => bodies[sent++ % bodies.length];
}

/** At least one flood for each route, and for each page of a route that serves pages. */
export function floodsFor(routes, openApi, pages) {
  const query = new URLSearchParams({ project: BUSIEST, stage: "autofix", limit: "10000" });
  const pathsOf = (url) => {
    if (url === "/projects/:slug/:file")
      return pages.map((file) => `/${projectFolder(BUSIEST)}${file}?limit=2000`);
    if (url === "/:file") return ["/projects.html", "/findings.json"];
    return [
      url === "/" || /^\/v1\/(projects|fleet|dump|effects\/fleet)$/.test(url) ? url : `${url}?${query}`,
    ];
  };
  const floods = routes.flatMap(({ method, url }) => {
    const schema = openApi.paths[url]?.post?.requestBody?.content["application/json"].schema;
    return pathsOf(url).flatMap((path) =>
      [{}, ...(SPECIAL[`${method} ${url}`] ?? [])].map((kind) => {
        const flood = { method, path, schema, senders: 32, seconds: 1.5, ...kind };
        const route = `${method} ${path.replace(/\?.*/, "").replace(projectFolder(BUSIEST), "projects/…/")}`;
        const manner = [
          kind.body,
          kind.senders && `${kind.senders} at once`,
          kind.stalls && `stalled ${kind.stalls}`,
        ];
        return { ...flood, name: [route, ...manner].filter(Boolean).join(", ") };
      }),
    );
  });
  // The projects come first, so that every list of projects is long.
  return floods.sort((a, b) => Number(b.body === "10,000 projects") - Number(a.body === "10,000 projects"));
}
