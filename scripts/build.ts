import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import manifest from "../package.json" with { type: "json" };

const inputs: string[] = [];

async function bundle(options: BuildOptions): Promise<string> {
  const { metafile, outputFiles } = await build({
    ...options,
    bundle: true,
    metafile: true,
    logLevel: "warning",
  });
  inputs.push(...Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs)));
  return outputFiles?.[0]?.text ?? "";
}

/** `import text from "./file?raw"` gives the file built for a browser, for a page to inline. */
const browserAssets: Plugin = {
  name: "browser-assets",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /\?raw$/ }, ({ path, resolveDir }) => ({
      path: relative(".", resolve(resolveDir, path.replace("?raw", ""))),
      namespace: "asset",
    }));
    onLoad({ filter: /./, namespace: "asset" }, async ({ path }) => ({
      contents: await bundle({ entryPoints: [path], minify: true, write: false }),
      loader: "text",
    }));
  },
};

const forNode: BuildOptions = {
  outdir: "dist",
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
};
for (const folder of ["dist/chunks", "dist/gate"]) rmSync(folder, { recursive: true, force: true });

// The workspaces are bundled; the package's own dependencies are installed beside it.
await bundle({
  ...forNode,
  entryPoints: {
    cli: "services/cli/src/cli.ts",
    observer: "services/cli/src/observer.ts",
    index: "libs/client/src/index.ts",
  },
  external: Object.keys(manifest.dependencies),
  chunkNames: "chunks/[name]-[hash]",
  plugins: [browserAssets],
});

// The binary holds the gate with its dependencies, since finding their files would take most of its time.
await bundle({
  ...forNode,
  entryPoints: { afterloop: "services/cli/src/main.ts" },
  external: ["./cli.js", "./observer.js", "libsql"],
  chunkNames: "gate/[name]-[hash]",
  minify: true,
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
});

const bundled = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const notices = [...bundled].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${folder}\n\n${readFileSync(`${folder}/${name}`, "utf8")}`),
);
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices.join("\n\n"));
