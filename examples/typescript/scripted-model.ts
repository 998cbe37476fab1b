import { MockLanguageModelV3 } from "ai/test";

const usage = {
  inputTokens: { total: 2000, noCache: 2000, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 100, text: 100, reasoning: 0 },
};

/** Needs no key: it calls these tools, one a step, and then says which model it is. */
export function scriptedModel(name: string, calls: string[] = []): MockLanguageModelV3 {
  const left = [...calls];
  return new MockLanguageModelV3({
    modelId: name,
    async doGenerate() {
      const toolName = left.shift();
      return {
        content: [
          toolName
            ? { type: "tool-call", toolCallId: `${left.length}`, toolName, input: "{}" }
            : { type: "text", text: `finished on ${name}` },
        ],
        finishReason: { unified: toolName ? "tool-calls" : "stop", raw: undefined },
        usage,
        warnings: [],
      };
    },
  });
}
