import { mkdtempSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { openSqlite } from "./open.js";

vi.mock("node:fs", async (original) => ({ ...(await original()), statfsSync: vi.fn() }));

it.for([
  [0xef53, []],
  [0x6969, [expect.stringContaining("is on NFS")]],
  [0xfe534d42, [expect.stringContaining("is on SMB")]],
])("warns of a data folder on a network (type %i)", async ([type, warnings]) => {
  const folder = mkdtempSync(join(tmpdir(), "afterloop-"));
  const { log } = openSqlite(folder, 1000);
  onTestFinished(() => log.close().then(() => rmSync(folder, { recursive: true })));
  vi.mocked(statfsSync).mockReturnValue({ type, bavail: 1e9, bsize: 4096 });
  expect(await log.inspect()).toEqual(warnings);
});
