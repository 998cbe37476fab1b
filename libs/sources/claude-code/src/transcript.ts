import { isInterrupt } from "@afterloop/failures";
import {
  type Fields,
  fieldsOf,
  stringOf,
  type ToolCall,
  Transcript,
  textOf,
  toolEvent,
} from "@afterloop/importers";

export function claudeCall(session: string, id: string, tool: unknown, input: unknown): ToolCall {
  const command = tool === "Bash" ? stringOf(fieldsOf(input).command) : undefined;
  return { session, id, tool: stringOf(tool) ?? "unknown", command };
}

/** Claude Code starts the error of a process that ran with its exit code. */
function claudeFailure(error: string): { exitCode?: number; output: string } {
  const [header = "", code] = /^(?:Error: )?Exit code:? (-?\d{1,9})\s*/.exec(error) ?? [];
  return { exitCode: code === undefined ? undefined : Number(code), output: error.slice(header.length) };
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
