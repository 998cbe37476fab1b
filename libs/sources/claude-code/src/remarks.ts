import { type Fields, fieldsOf, listOf, type Remark, stringOf, sumOf, textOf } from "@afterloop/importers";

export function remarks(): (line: Fields) => Remark[] {
  return ({ type, message, timestamp: time, isSidechain, isMeta, isCompactSummary }) => {
    if (isSidechain || isMeta || isCompactSummary) return [];
    const { id, content, model, usage } = fieldsOf(message);
    const text = stringOf(content) ?? textOf(listOf(content).filter((block) => block.type === "text"));
    if (type === "user")
      return text && !text.startsWith("[Request interrupted") ? [{ time, role: type, text }] : [];
    if (type !== "assistant") return [];
    const used = fieldsOf(usage);
    const [cached, cache_written] = [
      sumOf(used.cache_read_input_tokens),
      sumOf(used.cache_creation_input_tokens),
    ];
    const tokens = {
      input: sumOf(used.input_tokens, cached, cache_written),
      cached,
      cache_written,
      output: sumOf(used.output_tokens),
    };
    return [{ time, role: type, text, call: stringOf(id), model: stringOf(model), tokens }];
  };
}
