import { realpathSync } from "node:fs";
import { installHooks } from "@afterloop/hooks";
import type { HARNESSES } from "@afterloop/known-sources/harnesses";
import { type Globals, settingsFor } from "../context.js";
import { report, tell } from "../output.js";

interface Options extends Globals {
  harness?: string;
  user?: boolean;
  undo?: boolean;
  dryRun?: boolean;
}

export async function run(options: Options): Promise<void> {
  const { changes, harnesses } = installHooks({
    ...options,
    command: options.undo ? undefined : hookCommand(options),
  });
  const lines = changes.map(({ file, added, removed }) =>
    [file, ...removed.map((hook) => `  - ${hook}`), ...added.map((hook) => `  + ${hook}`)].join("\n"),
  );
  report(options, { changes }, [...lines, closingWords(options, changes.length, harnesses)].join("\n\n"));
}

function hookCommand(options: Options): string[] {
  const { project, data, file, warnings } = settingsFor(options);
  for (const warning of warnings) tell(`warning: ${warning}`);
  const flags = [
    options.project && ["--project", project],
    options.data && ["--data", data],
    options.config && ["--config", file],
  ];
  return [...thisProgram(), "hook", ...flags.flatMap((flag) => flag || [])];
}

export function thisProgram(): string[] {
  return [process.execPath, realpathSync(process.argv[1] as string)];
}

function closingWords(options: Options, changed: number, harnesses: typeof HARNESSES): string {
  if (changed === 0)
    return options.undo ? "No Afterloop hook is installed." : "The hooks are already installed.";
  if (options.dryRun) return "Nothing was written.";
  if (options.undo) return "The hooks are removed. The data is kept.";
  return [
    "The hooks apply from the next session. They name paths of this machine, so do not commit them.",
    ...harnesses.flatMap(({ name, trust }) => (trust ? `${name} skips them until you ${trust.steps}.` : [])),
    ...(options.user
      ? []
      : ["A worktree that is added later may need `afterloop init` again; `--user` covers them all."]),
    "To see whether they fire: afterloop doctor",
    "To take the hooks out: afterloop init --undo",
  ].join("\n");
}
