import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { silentLogger } from "@afterloop/projection";
import { expect, it, onTestFinished } from "vitest";
import { follow } from "./following.js";
import { spoolTranscripts } from "./transcripts.js";
import { spooledFiles } from "./unspool.js";

it("spools each call once of a chat that is one document, however often it is rewritten", async () => {
  const data = mkdtempSync(join(tmpdir(), "afterloop-"));
  onTestFinished(() => rmSync(data, { recursive: true }));
  const [settings, path, messages] = [{ data, project: "p" }, join(data, "session.json"), []];
  follow(settings, { path, root: data }, []);
  for (const id of ["a", "b", "c"]) {
    const toolCalls = [{ id, name: id, status: "success" }];
    messages.push({ id, timestamp: "2026-10-01T00:00:00Z", toolCalls });
    writeFileSync(path, JSON.stringify({ sessionId: "s", projectHash: "h", messages }, null, 2));
    await spoolTranscripts({ settings, logger: silentLogger });
  }
  const events = spooledFiles(settings).flatMap((file) => JSON.parse(readFileSync(file, "utf8")));
  expect(events.map(({ tool }) => tool).sort()).toEqual(["a", "b", "c"]);
});
