// Routes one turn through the Vercel AI SDK's tool loop, and reports its spend to `afterloop tiers`.
// Put your own models in place of the scripted ones.
import { connect } from "afterloop";
import { tierRouting } from "afterloop/ai";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";
import { scriptedModel } from "./scripted-model.js";

const models = {
  low: scriptedModel("claude-haiku-4-5", ["write_file"]),
  balanced: scriptedModel("claude-sonnet-4-5"),
  high: scriptedModel("claude-opus-4-5"),
};
const tools = { write_file: tool({ inputSchema: z.object({}), execute: async () => "written" }) };

const loop = await connect();
const prompt = "fix the typo";
const turn = await loop.route(prompt, { session: "example" });
const { text } = await generateText({
  ...tierRouting(turn, models),
  tools,
  prompt,
  stopWhen: stepCountIs(10),
});
console.log(text);
await loop.close();
