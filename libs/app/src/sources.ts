import { claudeCode } from "@afterloop/claude-code";
import { codex } from "@afterloop/codex";
import { copilotCli } from "@afterloop/copilot-cli";
import { devLoop } from "@afterloop/dev-loop";
import { compareText } from "@afterloop/events";
import { geminiCli } from "@afterloop/gemini-cli";
import type { Harness, HookInput, Source } from "@afterloop/importers";
import { openCode } from "@afterloop/opencode";

/** A new source is one more line here. A line of a file goes to the first that recognises it. */
export const SOURCES: readonly Source[] = [geminiCli, claudeCode, codex, openCode, copilotCli, devLoop];

/** With the name of its source. */
export const HARNESSES: readonly (Harness & { name: string })[] = SOURCES.flatMap(({ harness, name }) =>
  harness ? { ...harness, name } : [],
).sort((a, b) => compareText(a.id, b.id));

/** Claude Code's input has no mark of its own. */
export function senderOf(input: HookInput): Harness {
  return HARNESSES.find((harness) => harness.isSenderOf?.(input)) ?? (claudeCode.harness as Harness);
}
