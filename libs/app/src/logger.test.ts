import { expect, it, vi } from "vitest";
import { createLogger } from "./logger.js";

it("keeps secrets out of its messages, fields and errors", () => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const url = "redis://jo:hunter2@cache";
  createLogger("info").error({ err: new Error(url), reason: url, file: "/home/jo/a" }, `lost ${url}`);
  const line = String(write.mock.calls[0][0]);
  write.mockRestore();
  expect(line).not.toContain("hunter2");
  expect(JSON.parse(line)).toMatchObject({
    err: { type: "Error", message: "redis://jo:[redacted]@cache" },
    file: "/home/jo/a",
  });
});
