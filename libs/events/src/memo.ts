/** What an entry is charged beyond its text, so that short texts cannot pile up. */
const ENTRY_CHARACTERS = 50;
const MAX_CHARACTERS = 500_000;

/** A pure function that remembers its latest results. They are shared, so never change one. */
export function memoized<Result, Text extends string = string>(
  compute: (text: Text) => Result,
): (text: Text) => Result {
  const results = new Map<string, Result>();
  let characters = 0;
  return (text) => {
    const known = results.get(text);
    if (known !== undefined || results.has(text)) return known as Result;
    if (characters > MAX_CHARACTERS) {
      results.clear();
      characters = 0;
    }
    const result = compute(text);
    results.set(text, result);
    characters += text.length + ENTRY_CHARACTERS;
    return result;
  };
}
