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
