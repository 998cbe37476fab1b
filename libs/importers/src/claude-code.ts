import { isInterrupt } from "@afterloop/lessons";
import type { Fields } from "./signal-lines.js";
import { claudeFailure, fieldsOf, stringOf, type ToolCall, textOf, toolEvent } from "./tool-calls.js";
import { Transcript } from "./transcript.js";

export function isClaudeLine(line: Fields): boolean {
  return ["sessionId", "uuid", "leafUuid", "messageId"].some((name) => name in line);
}

export function claudeCall(session: string, id: string, tool: unknown, input: unknown): ToolCall {
  const command = tool === "Bash" ? stringOf(fieldsOf(input).command) : undefined;
  return { session, id, tool: stringOf(tool) ?? "unknown", command };
}

/** Undefined for a call that never ran, or whose exit code is not known yet. */
export function claudeOutcome(
  call: ToolCall,
  error: string | undefined,
  response: unknown,
): Fields | undefined {
  if (error === undefined) {
    const { interrupted, backgroundTaskId, returnCodeInterpretation } = fieldsOf(response);
    return interrupted || backgroundTaskId || returnCodeInterpretation ? undefined : toolEvent(call);
  }
  const failure = claudeFailure(error);
  const neverRan = failure.exitCode === undefined && (call.command !== undefined || isInterrupt({ error }));
  return neverRan ? undefined : toolEvent(call, failure);
}

export class ClaudeTranscript extends Transcript {
  read(line: Fields): Fields[] {
    const session = stringOf(line.sessionId);
    const { content } = fieldsOf(line.message);
    if (stringOf(line.cwd)) this.origin ??= { cwd: stringOf(line.cwd) };
    if (!session || !Array.isArray(content)) return [];
    return content.map(fieldsOf).flatMap<Fields>((block) => {
      if (block.type === "tool_use") {
        const call = claudeCall(session, String(block.id), block.name, block.input);
        if (call.command !== undefined) this.shellCalls++;
        this.remember(call.id, call);
      }
      const call = block.type === "tool_result" ? this.take(block.tool_use_id) : undefined;
      if (!call) return [];
      return (
        claudeOutcome(call, block.is_error ? textOf(block.content) : undefined, line.toolUseResult) ?? []
      );
    });
  }
}
