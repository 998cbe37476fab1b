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
    ai: "libs/client/src/ai.ts",
    index: "libs/client/src/index.ts",
  },
  external: Object.keys(manifest.dependencies),
  chunkNames: "chunks/[name]-[hash]",
  plugins: [browserAssets],
});

// The binary holds the gate, which runs before each of an agent's shell calls. Node's ES module loader
// and the search for a dependency's many files would take most of its time, so it is CommonJS, and
// each dependency is one file that is read only if it is needed.
const forGate: BuildOptions = {
  ...forNode,
  splitting: false,
  format: "cjs",
  minify: true,
  outExtension: { ".js": ".cjs" },
};
const onDemand = (name: string, exported: string): string =>
  `export const ${exported} = (...args) => require("./gate/${name}.cjs").${exported}(...args)`;

/** Replaces each named package with the given source. */
function standIns(sources: Record<string, string>): Plugin {
  return {
    name: "stand-ins",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^[@\w]/ }, ({ path, namespace }) =>
        path in sources ? { path, namespace: "stand-in", external: namespace === "stand-in" } : undefined,
      );
      onLoad({ filter: /./, namespace: "stand-in" }, ({ path }) => ({ contents: sources[path] }));
    },
  };
}

/**
 * ioredis spends about as long as Node's start-up on defining a method for every Redis command. The gate's
 * copy knows GET and the commands that ioredis itself names, such as those of the handshake.
 */
const fewerRedisCommands: Plugin = {
  name: "fewer-redis-commands",
  setup({ onLoad }) {
    onLoad({ filter: /@ioredis.commands.*commands\.json$/ }, ({ path }) => {
      const folder = "node_modules/ioredis/built";
      const source = readdirSync(folder, { recursive: true, encoding: "utf8" })
        .filter((name) => name.endsWith(".js"))
        .map((name) => readFileSync(`${folder}/${name}`, "utf8"));
      const named = new Set(["get", ...(source.join().match(/(?<=\.)\w+/g) ?? [])]);
      const commands = Object.entries(JSON.parse(readFileSync(path, "utf8")));
      const kept = Object.fromEntries(commands.filter(([name]) => named.has(name)));
      return { contents: JSON.stringify(kept), loader: "json" };
    });
  },
};

const DEPENDENCIES = {
  yaml: onDemand("yaml", "parseDocument"),
  unbash: onDemand("unbash", "parse"),
  ioredis: 'module.exports = require("./gate/ioredis.cjs")',
  libsql:
    'try { module.exports = require("./gate/libsql.cjs") } catch { module.exports = require("libsql") }',
};
await bundle({
  ...forGate,
  entryPoints: Object.fromEntries(Object.keys(DEPENDENCIES).map((name) => [`gate/${name}`, name])),
  // libsql takes half of Node's start-up time to find out which C library is in use. This copy assumes
  // glibc, and where that fails to load, the package itself is used. Its version is pinned to match.
  plugins: [
    standIns({
      "@neon-rs/load": 'exports.currentTarget = () => [process.platform, process.arch, "gnu"].join("-")',
      "detect-libc": "exports.familySync = () => {}",
    }),
    fewerRedisCommands,
  ],
});
await bundle({
  ...forGate,
  entryPoints: { afterloop: "services/cli/src/main.ts" },
  external: ["./cli.js", "./observer.js", "./gate/*"],
  plugins: [standIns(DEPENDENCIES)],
});

const bundled = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const notices = [...bundled].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${folder}\n\n${readFileSync(`${folder}/${name}`, "utf8")}`),
);
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices.join("\n\n"));
