// Every hook loads these, so none of them may import a schema.
import { claudeCode } from "@afterloop/claude-code";
import { codex } from "@afterloop/codex";
import { compareText } from "@afterloop/events";
import { geminiCli } from "@afterloop/gemini-cli";
import type { Harness, HookInput, Source } from "@afterloop/importers";
import { openCode } from "@afterloop/opencode";

export const WITH_HOOKS: readonly Source[] = [geminiCli, claudeCode, codex, openCode];

/** With the name of its source. */
export const HARNESSES: readonly (Harness & { name: string })[] = WITH_HOOKS.flatMap(({ harness, name }) =>
  harness ? { ...harness, name } : [],
).sort((a, b) => compareText(a.id, b.id));

/** Claude Code's input has no mark of its own. */
export function senderOf(input: HookInput): Harness {
  return HARNESSES.find((harness) => harness.isSenderOf?.(input)) ?? (claudeCode.harness as Harness);
}
