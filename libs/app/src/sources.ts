import { claudeCode } from "@afterloop/claude-code";
import { codex } from "@afterloop/codex";
import { copilotCli } from "@afterloop/copilot-cli";
import { devLoop } from "@afterloop/dev-loop";
import { geminiCli } from "@afterloop/gemini-cli";
import type { Harness, Source } from "@afterloop/importers";
import { openCode } from "@afterloop/opencode";

/** A new source is one more line here. A line of a file goes to the first that recognises it. */
export const SOURCES: readonly Source[] = [geminiCli, claudeCode, codex, openCode, copilotCli, devLoop];

export const HARNESSES: readonly Harness[] = SOURCES.flatMap(({ harness }) => harness ?? []);
