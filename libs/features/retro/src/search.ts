import MiniSearch from "minisearch";
import type { Fact } from "./knowledge.js";

/** The best match first. An empty query gives every fact. */
export function searchFacts(facts: Fact[], query: string): Fact[] {
  if (query.trim() === "") return facts;
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  const index = new MiniSearch({
    fields: ["text"],
    tokenize: (text) =>
      [...segmenter.segment(text.slice(0, 1000))]
        .filter(({ isWordLike }) => isWordLike)
        .map(({ segment }) => segment),
  });
  index.addAll(facts.map(({ text }, id) => ({ id, text })));
  return index
    .search(query, { prefix: true, fuzzy: (term) => term.length > 4 && 0.2 })
    .map(({ id }) => facts[id] as Fact);
}
