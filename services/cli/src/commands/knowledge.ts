import { searchFacts } from "@afterloop/retro";
import { type Globals, withReports } from "../context.js";
import { report } from "../output.js";

export function run(options: Globals, words: string[]): Promise<number> {
  return withReports(options, async (reports) => {
    const all = await reports.knowledge();
    const facts = searchFacts(all, words.join(" "));
    const entries = facts.map(
      ({ slug, text, sources }) =>
        `${slug}  model-generated, from ${sources.map(({ item }) => item).join(", ")}\n  ${JSON.stringify(text)}`,
    );
    const none =
      all.length > 0
        ? "No fact matches."
        : "No facts yet. They come from a model's analyses: afterloop retro --analyze";
    report(options, { facts }, entries.join("\n\n") || none);
    return 0;
  });
}
