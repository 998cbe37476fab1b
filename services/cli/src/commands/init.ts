import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { locate } from "@afterloop/config";
import { AfterloopError, messageOf } from "@afterloop/events";
import { shellWord } from "@afterloop/shell";
import { type Globals, settingsFor } from "../context.js";
import { hooksFor, ourHooks, withHooks } from "../hook/settings-file.js";
import { report } from "../output.js";

type Harness = "claude" | "codex";

interface Options extends Globals {
  harness?: Harness;
  user?: boolean;
  undo?: boolean;
  dryRun?: boolean;
}

interface Plan {
  file: string;
  text: string;
  added: string[];
  removed: string[];
}

export async function run(options: Options): Promise<number> {
  const root = options.user ? homedir() : locate(process.cwd()).root;
  const usesCodex = options.undo || [root, homedir()].some((folder) => existsSync(join(folder, ".codex")));
  const harnesses: Harness[] = options.harness
    ? [options.harness]
    : usesCodex
      ? ["claude", "codex"]
      : ["claude"];
  // All are planned first, so that one broken file leaves every file as it was.
  const plans = harnesses.flatMap((harness) =>
    filesOf(harness, root, options).map((file) => plan(file, harness, options)),
  );
  const changed = plans.filter(({ added, removed }) => added.length + removed.length > 0);
  if (!options.dryRun) for (const one of changed) write(one);

  const lines = changed.map(({ file, added, removed }) =>
    [file, ...removed.map((hook) => `  - ${hook}`), ...added.map((hook) => `  + ${hook}`)].join("\n"),
  );
  const changes = changed.map(({ file, added, removed }) => ({ file, added, removed }));
  report(options, { changes }, [...lines, closingWords(options, changed, harnesses)].join("\n\n"));
  return 0;
}

/** Claude Code's personal file is preferred, since the command names paths of this machine. */
function filesOf(harness: Harness, root: string, { user, undo }: Options): string[] {
  if (harness === "codex") return [join(root, ".codex/hooks.json")];
  const [personal, shared] = [join(root, ".claude/settings.local.json"), join(root, ".claude/settings.json")];
  if (user) return [shared];
  if (undo) return [personal, shared];
  const present = [personal, shared].filter(existsSync);
  return [
    present.find((file) => readFileSync(file, "utf8").includes("afterloop")) ??
      present.find((file) => !isTracked(file)) ??
      personal,
  ];
}

function isTracked(file: string): boolean {
  return (
    spawnSync("git", ["ls-files", "--error-unmatch", file], { cwd: dirname(file), stdio: "ignore" })
      .status === 0
  );
}

function hookCommand(options: Options): string {
  const { project, data, file } = settingsFor(options);
  const flags = [
    options.project && ["--project", project],
    options.data && ["--data", data],
    options.config && ["--config", file],
  ];
  const binary = realpathSync(process.argv[1] as string);
  return [process.execPath, binary, "hook", ...flags.flatMap((flag) => flag || [])].map(shellWord).join(" ");
}

function plan(file: string, harness: Harness, options: Options): Plan {
  const hooks = options.undo ? {} : hooksFor(harness, hookCommand(options));
  try {
    const old = existsSync(file) ? readFileSync(file, "utf8") : "";
    const text = withHooks(old, hooks);
    const [before, after] = [ourHooks(old), ourHooks(text)];
    return {
      file,
      text,
      added: after.filter((hook) => !before.includes(hook)),
      removed: before.filter((hook) => !after.includes(hook)),
    };
  } catch (error) {
    throw new AfterloopError(
      "INVALID_SETTINGS",
      `cannot use ${file}: ${messageOf(error)}. Nothing was changed`,
    );
  }
}

function write({ file, text }: Plan): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    if (/^\s*\{\s*\}\s*$/.test(text)) rmSync(file);
    else writeFileSync(file, text);
  } catch (error) {
    throw new AfterloopError("CANNOT_WRITE", `cannot write ${file}: ${messageOf(error)}`);
  }
}

function closingWords(options: Options, changed: Plan[], harnesses: Harness[]): string {
  if (changed.length === 0)
    return options.undo ? "No Afterloop hook is installed." : "The hooks are already installed.";
  if (options.dryRun) return "Nothing was written.";
  if (options.undo) return "The hooks are removed. The data is kept.";
  return [
    "The hooks apply from the next session. They name paths of this machine, so do not commit them.",
    ...(harnesses.includes("codex") ? ["In Codex, trust them with /hooks."] : []),
    "The data folder keeps itself out of git. To take the hooks out: afterloop init --undo",
  ].join("\n");
}
