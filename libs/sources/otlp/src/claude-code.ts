import { isInterrupt } from "@afterloop/failures";
import { stringOf, toolEvent } from "@afterloop/importers";
import { type Mapped, modelEvent } from "./mapped.js";
import type { Entry } from "./request.js";

const SHELL_TOOLS = ["Bash", "PowerShell"];

/** It holds no exit code and no output. The command and the error's text are there only on request. */
export function claudeToolResult({ attributes }: Entry): Mapped {
  const [session, id] = [attributes.text("session.id"), attributes.text("tool_use_id")];
  if (!session || !id) return "unidentified";
  const tool = attributes.text("tool_name") ?? "unknown";
  const isShell = SHELL_TOOLS.includes(tool);
  const command = isShell ? stringOf(attributes.object("tool_parameters").full_command) : undefined;
  const call = {
    session,
    id,
    tool,
    command,
    harness: "claude-code",
    duration_ms: attributes.number("duration_ms"),
  };

  const success = attributes.text("success");
  if (success === "true")
    return isShell && attributes.object("tool_input").run_in_background ? "no_outcome" : toolEvent(call);
  const error = attributes.text("error", "error_type") ?? "";
  const hasRun = isShell ? attributes.text("error_type") === "ShellError" : !isInterrupt({ error });
  return success === "false" && hasRun ? toolEvent(call, { output: error }) : "no_outcome";
}

export function claudeRequest(entry: Entry): Mapped {
  const { attributes, fields } = entry;
  const session = attributes.text("session.id");
  if (!session) return "unidentified";
  // Codex and the GenAI conventions count cached tokens as input.
  const inputs = ["input_tokens", "cache_read_tokens", "cache_creation_tokens"].flatMap(
    (key) => attributes.number(key) ?? [],
  );
  return modelEvent(entry, {
    session,
    identity: [attributes.text("event.timestamp") ?? fields.timeUnixNano, attributes.text("event.sequence")],
    provider: "anthropic",
    model: attributes.text("model"),
    input_tokens: inputs.length > 0 ? inputs.reduce((sum, count) => sum + count) : undefined,
    output_tokens: attributes.number("output_tokens"),
    cost_usd: attributes.number("cost_usd"),
  });
}
