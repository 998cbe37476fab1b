import fs, { mkdtempSync, rmSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { openSqlite } from "./open.js";

it.for([
  [0xef53, []],
  [0x6969, [expect.stringContaining("is on NFS")]],
  [0xfe534d42, [expect.stringContaining("is on SMB")]],
])("warns of a data folder on a network (type %i)", async ([type, warnings]) => {
  const folder = mkdtempSync(join(tmpdir(), "afterloop-"));
  const { log } = openSqlite(folder, 1000);
  onTestFinished(() => log.close().then(() => rmSync(folder, { recursive: true })));
  const statfs = vi.spyOn(fs, "statfsSync").mockReturnValue({ type, bavail: 1e9, bsize: 4096 });
  syncBuiltinESMExports();
  onTestFinished(() => {
    statfs.mockRestore();
    syncBuiltinESMExports();
  });
  expect(await log.inspect()).toEqual(warnings);
});
