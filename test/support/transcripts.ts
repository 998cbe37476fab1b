const timestamp = "2026-10-01T00:00:00Z";
const jsonl = (lines) => `${lines.map((line) => JSON.stringify({ timestamp, ...line })).join("\n")}\n`;

/** Each call is `[id, command, error?]`. */
export function claudeTranscript(sessionId, calls, cwd = "/home/dev/shop") {
  const line = (type, block) => ({ type, sessionId, cwd, message: { content: [block] } });
  return jsonl([
    { type: "file-history-snapshot", messageId: "m" },
    { type: "something.new" },
    ...calls.flatMap(([id, command, error]) => [
      line("assistant", { type: "tool_use", id, name: "Bash", input: { command } }),
      line("user", {
        type: "tool_result",
        tool_use_id: id,
        is_error: Boolean(error),
        content: error ?? "fine",
      }),
    ]),
  ]);
}

/** Each call is `[tool, arguments, header, output]`. */
export function codexRollout(id, calls) {
  return jsonl([
    {
      type: "session_meta",
      payload: { id, cwd: "/gone/tree", git: { repository_url: "git@example.com:acme/web.git" } },
    },
    ...calls.flatMap(([name, input, header, output], index) => [
      {
        type: "response_item",
        payload: { type: "function_call", name, call_id: `c${index}`, arguments: JSON.stringify(input) },
      },
      {
        type: "response_item",
        payload: {
          type: "function_call_output",
          call_id: `c${index}`,
          output: `${header}\nOutput:\n${output}`,
        },
      },
    ]),
  ]);
}

/** By harness, a transcript in which `ls` exits 1. */
export const FAILED_CALL = {
  claude: claudeTranscript("s", [["t", "ls", "Exit code 1"]]),
  codex: codexRollout("s", [["exec_command", { cmd: "ls" }, "Process exited with code 1", "x"]]),
  gemini: jsonl([
    { sessionId: "s", projectHash: "h", startTime: timestamp },
    {
      id: "m",
      type: "gemini",
      model: "g",
      toolCalls: [
        {
          ...{
            id: "t",
            name: "run_shell_command",
            args: { command: "ls", dir_path: "src" },
            status: "success",
          },
          result: [{ functionResponse: { response: { output: "Output: x\nExit Code: 1" } } }],
        },
      ],
    },
  ]),
  opencode: jsonl([
    {
      info: { id: "ses_1", directory: "/home/dev/shop" },
      messages: [
        {
          info: { modelID: "m", path: { cwd: "/home/dev/shop" } },
          parts: [
            {
              ...{ id: "p", type: "tool", tool: "bash", callID: "t" },
              state: {
                ...{ status: "completed", input: { command: "ls" }, output: "x", metadata: { exit: 1 } },
                time: { start: Date.parse(timestamp), end: Date.parse(timestamp) },
              },
            },
          ],
        },
      ],
    },
  ]),
  copilot: jsonl([
    {
      type: "session.start",
      data: { sessionId: "s", context: { cwd: "/home/dev/shop", repository: "acme/shop" } },
    },
    {
      type: "tool.execution_start",
      data: { toolCallId: "t", toolName: "bash", arguments: { command: "ls" } },
    },
    {
      type: "tool.execution_complete",
      data: { toolCallId: "t", success: true, result: { content: "x\n<exited with exit code 1>" } },
    },
  ]),
};
