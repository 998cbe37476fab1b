import { readBash } from "./bash.js";
import type { CommandLine } from "./command-line.js";
import { isPowerShell, readPowerShell } from "./powershell.js";

/** Raise it when the same line would give other segments, layers or programs: projections that read commands are then rebuilt. */
export const SHELL_VERSION = 3;

const MAX_LENGTH = 100_000;

/** Agents repeat their commands, and a fold reads each several times. Results are shared, so never change one. */
const remembered = new Map<string, CommandLine | undefined>();
const MAX_REMEMBERED = 4000;
const MAX_REMEMBERED_LENGTH = 500;

/**
 * Every command that the line would run, in lists, loops, substitutions and `bash -c`. Undefined if it cannot be
 * parsed. `tool` is the harness's name for the shell.
 */
export function segmentsOf(text: string, tool?: string): CommandLine | undefined {
  if (text.length > MAX_REMEMBERED_LENGTH || isPowerShell(tool)) return read(text, tool);
  if (!remembered.has(text)) {
    if (remembered.size === MAX_REMEMBERED) remembered.clear();
    remembered.set(text, read(text, tool));
  }
  return remembered.get(text);
}

function read(text: string, tool: string | undefined): CommandLine | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  try {
    return isPowerShell(tool) ? readPowerShell(text) : readBash(text);
  } catch {
    return undefined;
  }
}
