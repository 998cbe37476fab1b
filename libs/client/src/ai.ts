// `afterloop/ai`. It describes only the little that it needs of the Vercel AI SDK, and so does not depend on it.
import type { Tier, ToolCall, Turn } from "@afterloop/tiers";
import { metered } from "./metered.js";

interface Step {
  content: readonly { type: string; toolName?: string; input?: unknown }[];
}

export interface TierRouting<Model> {
  model: Model;
  prepareStep(options: { steps: readonly Step[] }): { model: Model };
}

/**
 * Spread the result into `generateText` or `streamText`. Before each step it tells the turn of the tool
 * calls and errors so far, and picks the model of the tier then in force. Each call of a model is reported to the turn.
 */
export function tierRouting<Model>(
  turn: Turn,
  models: Record<Tier, Model>,
  annotations: Record<string, ToolCall["annotations"]> = {},
): TierRouting<Model> {
  let reported = 0;
  const modelInForce = (): Model => metered(models[turn.tier], turn, models.high);
  return {
    model: modelInForce(),
    prepareStep({ steps }) {
      for (const { type, toolName: name = "", input } of steps
        .slice(reported)
        .flatMap(({ content }) => content)) {
        if (type === "tool-call") turn.toolCall({ name, input, annotations: annotations[name] });
        if (type === "tool-error") turn.toolError();
      }
      reported = steps.length;
      return { model: modelInForce() };
    },
  };
}
