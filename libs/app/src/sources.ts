import { claudeCode } from "@afterloop/claude-code";
import { codex } from "@afterloop/codex";
import { devLoop } from "@afterloop/dev-loop";
import type { Harness, Source } from "@afterloop/importers";

/** A new source is one more line here. A line of a file goes to the first that recognises it. */
export const SOURCES: readonly Source[] = [claudeCode, codex, devLoop];

export const HARNESSES: readonly Harness[] = SOURCES.flatMap(({ harness }) => harness ?? []);
