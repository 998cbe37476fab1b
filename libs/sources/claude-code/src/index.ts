import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { eventFor, fieldsOf, integerOf, type Source, textOf } from "@afterloop/importers";
import { ClaudeTranscript, claudeCall, claudeOutcome, SHELL_TOOLS } from "./transcript.js";

export const claudeCode: Source = {
  name: "Claude Code",
  recognises: (line) => ["sessionId", "uuid", "leafUuid", "messageId"].some((name) => name in line),
  open: () => new ClaudeTranscript(),
  folders: (home, env) => [join(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "projects")],
  harness: {
    id: "claude",
    settingsFiles: {
      repository: [".claude/settings.local.json", ".claude/settings.json"],
      user: ".claude/settings.json",
    },
    shellTools: SHELL_TOOLS,
    afterCalls: ["PostToolUse", "PostToolUseFailure"],
    isSenderOf: ({ turn_id }) => turn_id === undefined,
    async callsOf(input, session) {
      const { hook_event_name: name, tool_use_id = randomUUID() } = input;
      if (!name?.startsWith("PostToolUse") || input.is_interrupt) return [];
      const { cwd, tool_response: response } = input;
      const call = claudeCall(session, tool_use_id, input.tool_name, input.tool_input);
      const { stdout, stderr } = fieldsOf(response);
      const isError = name === "PostToolUseFailure";
      const text = isError ? (input.error ?? "") : [stdout, stderr].map(textOf).join("\n");
      const duration_ms = integerOf(input.duration_ms);
      const event = eventFor({ ...call, cwd, duration_ms }, claudeOutcome(call, { text, isError, response }));
      return typeof event === "string" ? [] : [event];
    },
  },
};
