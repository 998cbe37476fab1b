import { rmSync } from "node:fs";
import { relative, resolve } from "node:path";
import { build, type Plugin } from "esbuild";
import manifest from "../package.json" with { type: "json" };

rmSync("dist/chunks", { recursive: true, force: true });

/** `import text from "./file?raw"` gives the file built for a browser, for a page to inline. */
const browserAssets: Plugin = {
  name: "browser-assets",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /\?raw$/ }, ({ path, resolveDir }) => ({
      path: relative(".", resolve(resolveDir, path.replace("?raw", ""))),
      namespace: "asset",
    }));
    onLoad({ filter: /./, namespace: "asset" }, async ({ path }) => {
      const { outputFiles } = await build({ entryPoints: [path], bundle: true, minify: true, write: false });
      return { contents: outputFiles[0]?.text, loader: "text" };
    });
  },
};

// The workspaces are bundled; the package's own dependencies are installed beside it.
await build({
  entryPoints: { afterloop: "services/cli/src/main.ts", index: "libs/client/src/index.ts" },
  external: Object.keys(manifest.dependencies),
  plugins: [browserAssets],
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
});
