import { randomUUID } from "node:crypto";
import type { Source } from "@afterloop/importers";
import { ClaudeTranscript, claudeCall, claudeOutcome } from "./transcript.js";

export const claudeCode: Source = {
  name: "Claude Code",
  recognises: (line) => ["sessionId", "uuid", "leafUuid", "messageId"].some((name) => name in line),
  open: () => new ClaudeTranscript(),
  harness: {
    id: "claude",
    settingsFiles: {
      repository: [".claude/settings.local.json", ".claude/settings.json"],
      user: ".claude/settings.json",
    },
    afterCalls: ["PostToolUse", "PostToolUseFailure"],
    isSenderOf: ({ turn_id }) => turn_id === undefined,
    async callsOf(input, session) {
      const { hook_event_name: name, tool_use_id = randomUUID() } = input;
      if (!name?.startsWith("PostToolUse") || input.is_interrupt) return [];
      const call = claudeCall(session, tool_use_id, input.tool_name, input.tool_input);
      const error = name === "PostToolUseFailure" ? (input.error ?? "") : undefined;
      const event = claudeOutcome(call, error, input.tool_response);
      return event ? [event] : [];
    },
  },
};
