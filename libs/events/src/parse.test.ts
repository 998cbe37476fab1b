import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { catalogue } from "./catalogue.js";
import { quickCheckOf } from "./fields.js";
import { parseImported, parseLive } from "./index.js";

const context = { project: "acme/api", now: Date.parse("2026-11-01T00:00:00Z") };
const skip = { type: "guardrail.skipped", run: "r1", stage: "autofix", reason: "guardrail_rejected" };
const token = `ghp_${"a1B2".repeat(9)}`;

describe("reading an event", () => {
  it("fills in project, id and time when it is live, and drops unknown fields", () => {
    const event = parseLive({ ...skip, extra: 1, item: null, source: "" }, context);
    expect(event).toEqual({ ...skip, project: "acme/api", id: expect.any(String), time: context.now });
    expect(parseLive(skip, context).id).not.toBe(event.id);
  });

  it("derives the same id from the same past event, however it is spelled", () => {
    const clean = parseImported({ ...skip, run: "41", time: "2026-10-19T03:30:35Z", rules: ["a"] }, context);
    const messy = {
      rules: ["A"],
      time: 1792380635000,
      ...skip,
      type: "Guardrail.Skipped",
      stage: " AUTOFIX",
      run: 41,
    };
    expect(parseImported(messy, context)).toEqual(clean);
    expect(parseImported({ ...messy, run: 42 }, context).id).not.toBe(clean.id);
    expect(clean.id).toBe("0005010b658bf63e203cf00a53ab0d41");
  });

  it.each([
    "2026-10-19T03:30:35Z",
    "2026-10-19 03:30:35z",
    "2026-10-19T05:30:35+02:00",
    "2026-10-19T05:30:35.000+0200",
    "2026-10-18 22:30:35.0004-05",
    "2026/10/19 03:30:35 UTC",
    "1792380635000",
    1792380635000.4,
    new Date(1792380635000),
  ])("reads the time %s", (time) => {
    expect(parseImported({ ...skip, time }, context).time).toBe(1792380635000);
  });

  it.each([
    [{ time: undefined }, '"time" is missing'],
    [{ time: "2026-10-19T03:30:35" }, "has no offset"],
    [{ time: "01/02/2026" }, "is not a time"],
    [{ time: "2026-02-30T00:00:00Z" }, "not a date that exists"],
    [{ time: 1792380635 }, "looks like epoch seconds"],
    [{ time: context.now + 86_400_001 }, "more than a day in the future"],
    [{ type: "guardrail.skiped" }, 'did you mean "guardrail.skipped"'],
    [{ type: "constructor" }, "unknown event type"],
    [{ type: undefined }, '"type" is missing'],
    [{ run: undefined }, '"run" is missing'],
    [{ run: "x".repeat(201) }, "longer than 200"],
    [{ run: "a\0b" }, "control character"],
    [{ project: "a}:b" }, "brace"],
    [{ rules: "protected_path" }, "must be of type array"],
    [{ rules: Array(101).fill("x") }, "more than 100"],
    [{ type: "run.finished", outcome: "meh" }, "must be one of success, partial, failed"],
  ])("refuses %j", (fields, cause) => {
    expect(() => parseImported({ ...skip, time: context.now, ...fields }, context)).toThrow(cause);
  });

  it("accepts a time exactly one day ahead", () => {
    expect(parseLive({ ...skip, time: context.now + 86_400_000 }, context).time).toBe(
      context.now + 86_400_000,
    );
  });

  it("keeps a secret out of every field and out of its own errors", () => {
    const event = parseLive(
      { ...skip, id: token, run: `${token}x`, reason: `saw ${token}`, rules: [token] },
      context,
    );
    expect(JSON.stringify(event).toLowerCase()).not.toContain("a1b2a1b2");
    expect(event.id).not.toBe(event.run);
    expect(() => parseLive({ ...skip, time: token }, context)).toThrow(/\[redacted\]/);
  });

  it("cuts long text after scrubbing, so that no half of a secret is left", () => {
    const failed = {
      type: "tool.failed",
      session: "s",
      tool: "Bash",
      error: `${"x ".repeat(990)}${token}${" y".repeat(9000)}`,
    };
    const { error } = parseLive(failed, context);
    expect(error).toHaveLength(2000);
    expect(error).toMatch(/\[redacted\].*…$/);
  });
});

it("passes quickly only what a field would leave as it is", () => {
  const word = fc.string({
    unit: fc.constantFrom(..."aZ9_-.:/@ {\n", "low", "failed", `ghp_${"a1".repeat(18)}`),
    maxLength: 3,
  });
  const value = fc.oneof(word, fc.array(word), fc.jsonValue(), fc.constantFrom(0, 1.5e9, 1.8e12, 1e16));
  let passed = 0;
  for (const field of new Set(Object.values(catalogue).flatMap(({ fields }) => Object.values(fields)))) {
    for (const clean of fc.sample(value, { seed: 2, numRuns: 300 }).filter(quickCheckOf(field))) {
      expect(field.parse(clean)).toEqual(clean);
      passed++;
    }
  }
  expect(passed).toBeGreaterThan(500);
});
