import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readEvents } from "@afterloop/importers";
import { describe, expect, it, onTestFinished } from "vitest";
import { SOURCES } from "./index.js";

async function read(stdin, paths = ["-"]) {
  const results = [];
  for await (const chunk of readEvents(paths, { sources: SOURCES, project: "p", stdin }))
    results.push(...chunk);
  return {
    events: results.flatMap(({ event }) => event ?? []),
    rejected: results.flatMap(({ rejected }) => rejected ?? []),
  };
}
const readText = (text) => read([Buffer.from(text)]);
const kick = (item) => ({ type: "item.kicked", time: "2026-10-19T03:30:35Z", item });
const [a, b] = [kick("é1"), kick("2")].map((event) => JSON.stringify(event));

describe("reading a file", () => {
  it.each([
    ["a BOM, CRLF and blank lines", `\ufeff${a}\r\n\r\n  \r\n${b}\r\n`],
    ["an array on one line", `[${a},${b}]`],
    ["an array with an event a line", `[\n${a},\n${b}\n]\n`],
    ["an indented array", JSON.stringify([kick("é1"), kick("2")], null, 2)],
    ["indented objects", [kick("é1"), kick("2")].map((event) => JSON.stringify(event, null, 2)).join("\n")],
  ])("with %s gives what the clean one does, wherever chunks end", async (_, text) => {
    const clean = await readText(`${a}\n${b}`);
    expect(clean.events.map(({ item }) => item)).toEqual(["é1", "2"]);
    expect(await readText(text)).toEqual(clean);
    expect(await read([...Buffer.from(text)].map((byte) => Buffer.of(byte)))).toEqual(clean);
  });

  it("keeps the good lines, and gives each bad one's line and cause", async () => {
    const { events, rejected } = await readText(
      `{"type":\n${a}\nnonsense\n[oops\n{"type":"item.kiked"}\n${b}\n{"type":"item.kicked","item":1}`,
    );
    expect(events).toHaveLength(2);
    expect(rejected.map(({ line, cause }) => `${line} ${cause}`)).toEqual([
      expect.stringMatching(/^1 not valid JSON/),
      expect.stringMatching(/^3 not valid JSON/),
      expect.stringMatching(/^4 not valid JSON/),
      expect.stringMatching(/^5 .*did you mean "item.kicked"/),
      '7 item.kicked: "time" is missing',
    ]);
  });

  it.each(["latin1", "utf16le"])("in %s names the encoding as the cause", async (encoding) => {
    const { events, rejected } = await read([Buffer.from(`${a}\n${a}\n`, encoding)]);
    expect(events).toEqual([]);
    expect(new Set(rejected.map(({ cause }) => cause))).toEqual(
      new Set(["the text is not UTF-8; save the file as UTF-8"]),
    );
  });

  it("refuses a line past the limit and reads on", async () => {
    const { events, rejected } = await read([
      ...Array(17).fill(Buffer.alloc(1 << 20, "x")),
      Buffer.from(`\n${a}`),
    ]);
    expect(rejected).toEqual([{ file: "stdin", line: 1, cause: "the line is longer than 16 MiB" }]);
    expect(events).toHaveLength(1);
  });

  it("walks folders, and names a path that is missing", async () => {
    const folder = mkdtempSync(join(tmpdir(), "afterloop-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    mkdirSync(join(folder, "deep"));
    writeFileSync(join(folder, "deep", "a.JSONL"), a);
    writeFileSync(join(folder, "LICENSE"), "not data");
    const { events, rejected } = await read([], [folder, join(folder, "gone")]);
    expect(events).toHaveLength(1);
    expect(rejected).toEqual([{ file: join(folder, "gone"), cause: "no such file or folder" }]);
  });
});

describe("runs.jsonl", () => {
  const ts = "2026-10-19T03:30:35Z";
  it.each([
    [
      {
        type: "codegen_skip",
        run_id: "7-1-codegen-skip",
        issue_number: "3",
        reason: "blocked",
        source: "model",
        ts,
      },
      { type: "guardrail.skipped", stage: "generation", item: "issue-3", source: "model" },
    ],
    [
      {
        type: "autofix_skip",
        run_id: "7-1-autofix-skip",
        pr_number: 4,
        reason: "guardrail_rejected",
        rules: ["protected_path"],
        ts,
      },
      { stage: "autofix", item: "pr-4", rules: ["protected_path"] },
    ],
    [
      { type: "review_signal", run_id: "7-1-review-signal", pr_number: 4, axes: ["types"], ts },
      { type: "review.signal", axes: ["types"] },
    ],
    [
      { type: "pr", run_id: "7-1", pr_number: 4, final_verdict: "APPROVE", ended_at: ts },
      { type: "review.verdict", verdict: "approve" },
    ],
    [
      { type: "issue", run_id: "7-1", issue_number: 3, verdict: "MANUAL", ended_at: ts },
      { type: "stage.finished", reason: "turned_down" },
    ],
  ])("reads %j", async (line, event) => {
    expect((await readText(JSON.stringify(line))).events).toMatchObject([
      { run: "7-1", time: Date.parse(ts), ...event },
    ]);
  });
});
