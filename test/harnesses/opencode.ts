import { uniqueId } from "./model.js";

/** OpenAI's Chat Completions API. */
function events(call) {
  const chunk = { id: uniqueId("chatcmpl"), object: "chat.completion.chunk", created: 1, model: "scripted" };
  const called = call && { name: call.name, arguments: JSON.stringify(call.input) };
  const delta = call
    ? { tool_calls: [{ index: 0, id: uniqueId("call"), type: "function", function: called }] }
    : { content: "done" };
  return [
    { ...chunk, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
    {
      ...chunk,
      choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }],
      usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 },
    },
    "[DONE]",
  ];
}

export const opencode = {
  name: "OpenCode",
  id: "opencode",
  harness: "opencode",
  binary: `opencode-linux-${process.arch === "x64" ? "x64-baseline" : process.arch}/bin/opencode`,
  protocol: { path: /^\/v1\/chat\/completions$/, events },
  launch({ model }, { prompt }) {
    const options = { baseURL: `${model.url}/v1`, apiKey: "dummy" };
    const mock = { npm: "@ai-sdk/openai-compatible", options, models: { scripted: {} } };
    return {
      args: ["run", "--auto", "--title", "Test", "-m", "mock/scripted", prompt],
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { mock } }),
        OPENCODE_DISABLE_MODELS_FETCH: "1",
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        npm_config_offline: "true",
      },
    };
  },
  shell: (command) => ({ name: "bash", input: { command, description: "Run" } }),
  edit: (filePath, oldString) => ({ name: "edit", input: { filePath, oldString, newString: "two" } }),
  delegate: (prompt) => [{ name: "task", input: { description: "Help", prompt, subagent_type: "general" } }],
};
