import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { OTLPLogExporter as JsonLogs } from "@opentelemetry/exporter-logs-otlp-http";
import { OTLPLogExporter as ProtobufLogs } from "@opentelemetry/exporter-logs-otlp-proto";
import { OTLPTraceExporter as JsonTraces } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufTraces } from "@opentelemetry/exporter-trace-otlp-proto";
import { ProtobufLogsSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { LoggerProvider } from "@opentelemetry/sdk-logs";
import { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { expect, it } from "vitest";
import {
  afterloop,
  bearer,
  deployment,
  fetchAsOwner,
  json,
  ownTokenAt,
  PROJECT,
  realData,
  serve,
} from "./support/harness.js";
import { unfinishedPosts } from "./support/sockets.js";
import { MASTER, request, team, tokenFor } from "./support/team.js";

const [PROTOBUF, JSON_TYPE] = ["application/x-protobuf", "application/json"];
const PRIVATE = "a private sentence";
const START = Date.now() - 60_000;

/** The SDK's own records. */
function logsOf(resource, ...attributeSets) {
  const records = [];
  const processors = [{ onEmit: (record) => records.push(record) }];
  const logger = new LoggerProvider({ resource: resourceFromAttributes(resource), processors }).getLogger(
    "test",
  );
  for (const [index, [body, attributes]] of attributeSets.entries())
    logger.emit({ body, attributes, timestamp: new Date(START + index) });
  return records;
}

function spansOf(resource, ...descriptions) {
  const spans = [];
  const spanProcessors = [{ onStart() {}, onEnd: (span) => spans.push(span) }];
  const provider = new BasicTracerProvider({ resource: resourceFromAttributes(resource), spanProcessors });
  for (const [index, [attributes, status = { code: 0 }]] of descriptions.entries()) {
    const span = provider.getTracer("test").startSpan("work", { attributes, startTime: new Date(START) });
    span.addEvent("gen_ai.user.message", { content: PRIVATE }).setStatus(status);
    span.end(new Date(START + 100 + index));
  }
  return spans;
}

async function deliver(Exporter, options, records) {
  const exporter = new Exporter({ headers: bearer(ownTokenAt(options.url)), ...options });
  const { code, error } = await new Promise((resolve) => exporter.export(records, resolve));
  await exporter.shutdown();
  expect([code, error]).toEqual([0, undefined]);
}

async function post(url, body, type = JSON_TYPE, headers = {}) {
  const response = await fetchAsOwner(url, {
    method: "POST",
    body,
    headers: { "content-type": type, ...headers },
  });
  const bytes = Buffer.from(await response.arrayBuffer());
  return { status: response.status, type: response.headers.get("content-type"), bytes, text: String(bytes) };
}

async function eventsOf(url, project = PROJECT, token = undefined) {
  const { events } = (await request(url, `/v1/events?project=${project}`, token)).body;
  return events.toSorted((a, b) => new Date(a.time) - new Date(b.time));
}

const claudeResult = (id, more) => [
  "claude_code.tool_result",
  { "session.id": "s1", tool_use_id: id, tool_name: "Bash", success: "true", ...more },
];
const codexResult = (id, tool_name, output, more) => [
  undefined,
  {
    "event.name": "codex.tool_result",
    "conversation.id": "c1",
    call_id: id,
    tool_name,
    output,
    success: "true",
    ...more,
  },
];
const protobufOf = (records) => ProtobufLogsSerializer.serializeRequest(records);

it("the SDK's exporters deliver in both encodings, plain and gzipped, and no content is kept", async (context) => {
  const env = deployment(context, "embedded");
  const { url } = await serve(env);
  const tool = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.conversation.id": "g1",
    "gen_ai.tool.name": "search",
  };
  const chat = {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "openai",
    "gen_ai.request.model": "small",
    "gen_ai.usage.input_tokens": 5_000_000_000,
    "gen_ai.usage.output_tokens": 7,
    "gen_ai.input.messages": PRIVATE,
    "gen_ai.response.finish_reasons": ["stop"],
  };
  for (const [encoding, Logs, Traces] of [
    ["json", JsonLogs, JsonTraces],
    ["protobuf", ProtobufLogs, ProtobufTraces],
  ]) {
    for (const compression of ["none", "gzip"]) {
      const project = `${encoding}/${compression}`;
      const logs = logsOf(
        { "afterloop.project": project, "afterloop.run": "r1" },
        ["claude_code.user_prompt", { "session.id": "s1", prompt: PRIVATE }],
        claudeResult("t1", { success: true, duration_ms: 1.5, tool_parameters: '{"full_command":"echo é"}' }),
        claudeResult("t2", {
          tool_name: "Edit",
          success: "false",
          error: `No match.\n${PRIVATE}`,
          tool_input: PRIVATE,
        }),
        [
          "claude_code.api_request",
          { "session.id": "s1", model: "m", input_tokens: "3", cache_read_tokens: 40, cost_usd: 0.25 },
        ],
      );
      await deliver(Logs, { url: `${url}/v1/logs?project=overruled`, compression }, logs);
      const spans = spansOf(
        {},
        [{ ...tool, "gen_ai.tool.call.arguments": PRIVATE, "gen_ai.tool.call.result": PRIVATE }],
        [tool, { code: 2, message: `timed out\n${PRIVATE}` }],
        [{ ...chat, "afterloop.run": "r1", "afterloop.stage": "review" }],
        [{ ...chat, "gen_ai.operation.name": "invoke_agent" }],
        [{ "http.request.method": "GET" }],
      );
      await deliver(Traces, { url: `${url}/v1/traces?project=${project}`, compression }, spans);

      expect(await eventsOf(url, project), project).toMatchObject([
        {
          type: "tool.succeeded",
          session: "s1",
          tool: "Bash",
          command: "echo é",
          harness: "claude-code",
          duration_ms: 1.5,
        },
        { type: "tool.failed", tool: "Edit", error: "No match." },
        { type: "llm.called", run: "r1", stage: "agent", model: "m", input_tokens: 43, cost_usd: 0.25 },
        { type: "tool.succeeded", session: "g1", tool: "search", duration_ms: 100 },
        { type: "tool.failed", session: "g1", error: "timed out" },
        {
          type: "llm.called",
          stage: "review",
          provider: "openai",
          input_tokens: 5_000_000_000,
          output_tokens: 7,
        },
      ]);
    }
  }
  const { stdout } = await afterloop(env, ["dump"]);
  expect([stdout.includes("json/gzip"), stdout.includes(PRIVATE), stdout.includes("overruled")]).toEqual([
    true,
    false,
    false,
  ]);
  const { text } = await request(url, "/metrics");
  expect(text).toContain('afterloop_telemetry_records_total{signal="traces",outcome="unrelated"} 8');
  expect(text).toContain('afterloop_telemetry_records_total{signal="logs",outcome="published"} 12');
});

it("a call seen by telemetry and by a hook counts once, whichever is first", async (context) => {
  const env = deployment(context, "embedded");
  const { url } = await serve(env);
  const hook = (id, command) => {
    const input = {
      hook_event_name: "PostToolUseFailure",
      session_id: "s1",
      tool_use_id: id,
      tool_name: "Bash",
      tool_input: { command },
      error: "Exit code 127\nbash: command not found",
    };
    return afterloop(env, ["hook"], { input: JSON.stringify(input) });
  };
  const telemetry = (id, full_command, resource = {}) => {
    const failure = {
      success: "false",
      error_type: "ShellError",
      tool_parameters: JSON.stringify({ full_command }),
    };
    return deliver(ProtobufLogs, { url: `${url}/v1/logs` }, logsOf(resource, claudeResult(id, failure)));
  };
  const calls = async () =>
    (await eventsOf(url)).map(({ command, exit_code }) => [command, exit_code]).sort();

  await hook("toolu_000000000000000000001", "one");
  await expect.poll(calls).toEqual([["one", 127]]);
  await telemetry("toolu_000000000000000000001", "one");
  await telemetry("toolu_000000000000000000002", "two");
  await hook("toolu_000000000000000000002", "two");
  await telemetry("toolu_000000000000000000003", "via-hook", { "afterloop.tools": "false" });
  await hook("toolu_000000000000000000003", "via-hook");
  await expect.poll(calls).toEqual([
    ["one", 127],
    ["two", undefined],
    ["via-hook", 127],
  ]);
});

it("gives no event for a call whose outcome it does not know, and counts it", async (context) => {
  const { url } = await serve(deployment(context, "embedded"));
  const logs = logsOf(
    {},
    claudeResult("background", { tool_input: '{"run_in_background":true}' }),
    claudeResult("silent", { success: undefined }),
    claudeResult("never-ran", { success: "false", error_type: "AbortError" }),
    claudeResult("refused", { tool_name: "Edit", success: "false", error: "User rejected it" }),
    claudeResult(undefined),
    codexResult(
      "running",
      "exec_command",
      "Process running with session ID 4\nOutput:\nProcess exited with code 0",
    ),
    codexResult("no-output", "exec_command", undefined),
    codexResult("poll", "write_stdin", "Process exited with code 1\nOutput:\n"),
    codexResult("argv", "shell", "Exit code: 3\nOutput:\nbroken", { arguments: '{"command":["ls","a b"]}' }),
    codexResult("patch", "apply_patch", `It failed\n${PRIVATE}`, { success: "false", arguments: PRIVATE }),
  );
  await deliver(JsonLogs, { url: `${url}/v1/logs` }, logs);
  expect(await eventsOf(url)).toMatchObject([
    { type: "tool.failed", tool: "Bash", command: "ls 'a b'", exit_code: 3, error: "broken" },
    { type: "tool.failed", tool: "apply_patch", error: "It failed" },
  ]);
  const { text } = await request(url, "/metrics");
  for (const count of ['"no_outcome"} 6', '"unidentified"} 1', '"told_elsewhere"} 1'])
    expect(text).toContain(count);
});

it("reads what Claude Code and Codex really sent, once each, and raises no finding", async (context) => {
  const folder = realData(context, "harnesses");
  const env = deployment(context, "embedded");
  const { url } = await serve(env);
  const shell = (type, more) => ({ type: `tool.${type}`, tool: "Bash", ...more });
  const model = (more) => ({
    name: "model.called",
    attributes: { input_tokens: 100, output_tokens: 20, ...more },
  });
  const expected = {
    "claude-default": [
      model({ session: "671e6ef8-0272-4364-b8eb-465de9d9342c", cost_usd: 0.0008 }),
      shell("succeeded", { harness: "claude-code", duration_ms: 71 }),
      shell("failed", { error: "ShellError" }),
    ],
    "claude-opt-in": [
      model(),
      shell("succeeded", { command: "echo hi" }),
      shell("failed", { command: "ls /nope" }),
    ],
    codex: [
      model({ model: "gpt-6.3-astra" }),
      shell("succeeded", { command: "echo hi", harness: "codex" }),
      shell("failed", { exit_code: 2, error: "ls: cannot access '/nope': No such file or directory" }),
    ],
  };
  for (const [project, events] of Object.entries(expected)) {
    for (const [path, file] of [
      ["traces", "spans"],
      ["logs", "logs"],
      ["logs", "logs"],
    ]) {
      const body = readFileSync(join(folder, `otlp-${project}-${file}.json`));
      expect(await post(`${url}/v1/${path}?project=${project}`, body)).toMatchObject({
        status: 200,
        text: "{}",
      });
    }
    expect(await eventsOf(url, project), project).toMatchObject(events);
  }
  expect(await json(env, ["findings", "--project", "codex"])).toMatchObject({
    status: "no_data",
    findings: [],
    gaps: [],
  });
});

it("answers in the request's encoding: success, partial success and failure", async (context) => {
  const rival = tokenFor(["publish"], "rival/*");
  const { url } = await team(context, "embedded", { tokens: [rival.settings] });
  const send = (body, type, token = MASTER, headers = {}) =>
    post(`${url}/v1/logs`, body, type, { authorization: `Bearer ${token}`, ...headers });

  expect(await send("", PROTOBUF)).toMatchObject({ status: 200, type: PROTOBUF, text: "" });
  expect(await send('{"new":1}', `${JSON_TYPE}; charset=utf-8`)).toMatchObject({
    status: 200,
    type: JSON_TYPE,
    text: "{}",
  });

  const mixed = [
    ...logsOf({}, claudeResult("good"), claudeResult("bad", { duration_ms: -1 })),
    ...logsOf({ "afterloop.project": "{braces}" }, claudeResult("homeless")),
  ];
  const partial = await send(protobufOf(mixed), PROTOBUF);
  expect([partial.status, ProtobufLogsSerializer.deserializeResponse(partial.bytes)]).toEqual([
    200,
    {
      partialSuccess: {
        rejectedLogRecords: 2,
        errorMessage: expect.stringMatching(/^record 2: .*duration_ms/),
      },
    },
  ]);
  const attributes = [{ key: "gen_ai.operation.name", value: { stringValue: "chat" } }];
  const spans = [{ traceId: "a", spanId: "b", endTimeUnixNano: "9000000000000000000", attributes }];
  const future = await request(url, "/v1/traces", MASTER, { resourceSpans: [{ scopeSpans: [{ spans }] }] });
  expect(future.body).toEqual({
    partialSuccess: { rejectedSpans: "1", errorMessage: expect.stringContaining("future") },
  });

  const trespass = ["rival/shop", PROJECT].flatMap((name) =>
    logsOf({ "afterloop.project": name }, claudeResult("x")),
  );
  const status = (message) => Buffer.from([0x12, message.length, ...Buffer.from(message)]);
  expect(await send(protobufOf(trespass), PROTOBUF, rival.token)).toMatchObject({
    status: 403,
    type: PROTOBUF,
    bytes: status("this token is only for rival/*"),
  });
  expect(await send("", PROTOBUF, "wrong")).toMatchObject({ status: 401, type: PROTOBUF });
  expect([(await eventsOf(url, PROJECT, MASTER)).length, await eventsOf(url, "rival/shop", MASTER)]).toEqual([
    1,
    [],
  ]);

  const gzip = { "content-encoding": "gzip" };
  const oversized = Buffer.alloc(20 * 1024 * 1024 + 1);
  const records = (count) => `{"resourceLogs":[{"scopeLogs":[{"logRecords":[${Array(count).fill("{}")}]}]}]}`;
  expect((await send(records(10_000), JSON_TYPE)).status).toBe(200);
  for (const [code, message, body, type, headers] of [
    [400, "valid JSON", "{", JSON_TYPE],
    [400, "not an object", "[]", JSON_TYPE],
    [400, "scopeLogs is not a list", '{"resourceLogs":[{"scopeLogs":[null]}]}', JSON_TYPE],
    [400, "nests more than 100", "[".repeat(101), JSON_TYPE],
    [400, "cut short", protobufOf(mixed).subarray(0, -1), PROTOBUF],
    [400, "wrong wire type", Buffer.from([0x08, 1]), PROTOBUF],
    [400, "depth", Buffer.alloc(100_000, 0x13), PROTOBUF],
    [400, "gzip", "{}", JSON_TYPE, gzip],
    [413, "20971520 bytes", gzipSync(oversized), PROTOBUF, gzip],
    [413, "10000 records", records(10_001), JSON_TYPE],
    [413, "values", records(800_000), JSON_TYPE],
    [413, "values", Buffer.alloc(4_000_000, Buffer.from([0x0a, 0])), PROTOBUF],
    [415, "gzip", "{}", JSON_TYPE, { "content-encoding": "br" }],
    [415, PROTOBUF, "{}", "text/plain"],
  ]) {
    const answer = await send(body, type, MASTER, headers);
    expect([answer.status, answer.type], message).toEqual([code, type === PROTOBUF ? type : JSON_TYPE]);
    if (type === PROTOBUF)
      expect([answer.bytes[0], answer.text]).toEqual([0x12, expect.stringContaining(message)]);
    else expect(JSON.parse(answer.text)).toEqual({ message: expect.stringContaining(message) });
  }
});

it("has an exporter retry while its token's memory is in use, which leaves small writes their room", async (context) => {
  const { url, token } = await serve(deployment(context, "embedded"));
  const refusals = async () =>
    Number(/route="\/v1\/logs",status="429"} (\d+)/.exec((await request(url, "/metrics")).text)?.[1] ?? 0);
  const headers = { ...bearer(token), "content-type": PROTOBUF };
  const stalled = await unfinishedPosts(url, "/v1/logs", 70, headers, Buffer.alloc(2 ** 20));
  await expect.poll(refusals).toBeGreaterThanOrEqual(5);
  const ended = { type: "session.ended", session: "s" };
  expect((await request(url, "/v1/events", undefined, ended)).status).toBe(200);

  const before = await refusals();
  const large = claudeResult("t", { padding: "x".repeat(8 * 2 ** 20) });
  const delivery = deliver(ProtobufLogs, { url: `${url}/v1/logs`, timeoutMillis: 60_000 }, logsOf({}, large));
  await expect.poll(refusals).toBeGreaterThan(before);
  for (const socket of stalled) socket.destroy();
  await delivery;
  expect(await eventsOf(url)).toMatchObject([{ type: "tool.succeeded" }, { type: "session.ended" }]);
});

it("only the gateway's chunk holds the protobuf library", () => {
  const holders = readdirSync("dist", { recursive: true })
    .filter((file) => /\.c?js$/.test(file))
    .map((file) => readFileSync(join("dist", file), "utf8"))
    .filter((code) => code.includes("premature EOF"));
  expect(holders.map((code) => code.includes("function startGateway"))).toEqual([true]);
});
