import { rmSync } from "node:fs";
import { build } from "esbuild";
import manifest from "../package.json" with { type: "json" };

rmSync("dist/chunks", { recursive: true, force: true });

// The workspaces are bundled; the package's own dependencies are installed beside it.
await build({
  entryPoints: { afterloop: "services/cli/src/main.ts", index: "libs/client/src/index.ts" },
  external: Object.keys(manifest.dependencies),
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
});
