import MiniSearch from "minisearch";

/** The best match first. An empty query gives them all. A page runs this too, and so finds what the CLI does. */
export function search<One>(all: One[], textOf: (one: One) => string, query: string): One[] {
  if (query.trim() === "") return all;
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  const index = new MiniSearch({
    fields: ["text"],
    tokenize: (text) =>
      [...segmenter.segment(text.slice(0, 1000))]
        .filter(({ isWordLike }) => isWordLike)
        .map(({ segment }) => segment),
  });
  index.addAll(all.map((one, id) => ({ id, text: textOf(one) })));
  return index
    .search(query, { prefix: true, fuzzy: (term) => term.length > 4 && 0.2 })
    .map(({ id }) => all[id] as One);
}
