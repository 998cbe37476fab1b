// The model itself is wrapped, since a callback in the options would take the place of the caller's own.
import type { Turn } from "@afterloop/tiers";

/** What a call's result and a stream's last part have in common. */
interface Ending {
  type?: string;
  finishReason?: { unified?: string };
  usage?: {
    inputTokens?: { total?: number; cacheRead?: number; cacheWrite?: number };
    outputTokens?: { total?: number };
  };
}

interface LanguageModel {
  modelId: string;
  doGenerate(options: unknown): PromiseLike<Ending>;
  doStream(options: unknown): PromiseLike<{ stream: ReadableStream<Ending> }>;
}

const isModel = (model: unknown): model is LanguageModel => "doGenerate" in Object(model);

/** A model that is given by its name stays as it is, and reports nothing. */
export function metered<Model>(model: Model, turn: Turn, high: Model): Model {
  if (!isModel(model) || !turn.finish) return model;
  const { tier } = turn;
  const report = ({ usage, finishReason }: Ending): void =>
    turn.finish({
      tier,
      model: model.modelId,
      highModel: isModel(high) ? high.modelId : String(high),
      inputTokens: usage?.inputTokens?.total,
      cachedTokens: usage?.inputTokens?.cacheRead,
      cacheWrittenTokens: usage?.inputTokens?.cacheWrite,
      outputTokens: usage?.outputTokens?.total,
      outcome: finishReason?.unified,
    });
  const own: Omit<LanguageModel, "modelId"> = {
    async doGenerate(options) {
      const result = await model.doGenerate(options);
      report(result);
      return result;
    },
    async doStream(options) {
      const result = await model.doStream(options);
      const watching = new TransformStream<Ending, Ending>({
        transform(part, controller) {
          if (part.type === "finish") report(part);
          controller.enqueue(part);
        },
      });
      return { ...result, stream: result.stream.pipeThrough(watching) };
    },
  };
  return new Proxy(model, { get: (_, name) => Reflect.get(Object.hasOwn(own, name) ? own : model, name) });
}
