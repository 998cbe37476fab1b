import { NAME, NAME_HINT } from "./names.js";
import { pattern, redactSpans, type Span } from "./spans.js";
import { secretBetween, secretsAfter } from "./values.js";

const QUOTE = String.raw`\\?["']`;
const GAP = String.raw`(?:\s|\\[nrt]){0,80}`;
const NEXT_MEMBER = `(?:${QUOTE})?[,;]?${GAP}(?:${QUOTE})?`;
const ASSIGN = `(?:${QUOTE})? {0,20}[:= ] {0,20}`;
const NAME_IS = String.raw`(?:name|key)${ASSIGN}(?:${QUOTE})?[\w.:/-]{0,100}`;
const TYPE = String.raw`(?:(?:--)?type${ASSIGN}(?:${QUOTE})?\w{1,20}${NEXT_MEMBER})?`;
const VALUE_IS = `${NEXT_MEMBER}${TYPE}(?:--?|parameter)?value(?:(?:${QUOTE})? {0,20}[:=] {0,20}|(?<=-value) +)(?! )`;
const SETTER = "(?:SetEnvironmentVariable|setenv|putenv|stubEnv|setProperty|define|environ.setdefault)";

/** `name: DB_PASSWORD, value: …` in JSON, YAML, HCL, XML attributes and flags, in either order. */
const PAIRS = [
  pattern("gi")`${NAME_IS}${NAME}${VALUE_IS}`,
  pattern("gi")`_KEY${VALUE_IS}(?=(?:${QUOTE})?(?=[a-z]{0,40}\d)[a-z\d+/]{16})`,
  pattern(
    "gi",
  )`(?:\{${GAP}|- |<\w{1,40} )(?:${QUOTE})?value(?:${QUOTE})? ?[:=] ?(?=(?:${QUOTE}[^"'\n]{1,500}["']|[^\s"',]{1,500}),?${GAP}(?:${QUOTE})?${NAME_IS}${NAME}(?![\w.:/-]))`,
];

/** The next item of a list: `["--password", "…"]`, `setenv("TOKEN", "…")`, `BasicAuth("bob", "…")`. */
const ITEMS = [
  pattern("gi")`["']--(?!no-|with-|ask-)[a-z-]{0,30}${NAME}${QUOTE},${GAP}(?=${QUOTE}[^-])`,
  pattern("gi")`${SETTER}\( ?${QUOTE}[\w.:-]{0,100}${NAME}${QUOTE}, ?(?=${QUOTE})`,
  pattern("gi")`(?:NetworkCredential(?:\]::new)?|BasicAuth|\bauth=)\([^,()\n]{1,100}, ?(?=${QUOTE})`,
];

/** `<password>…</password>`, `<entry key="password">…</entry>`, `<key>password</key><string>…</string>` */
const ELEMENT = pattern(
  "gi",
)`(?:<[\w.:-]{0,60}${NAME}(?: [^<>\n]{0,200})?>|${NAME_IS}${NAME}${QUOTE}>|${NAME}</(?:name|key)>${GAP}<(?:value|string)>)(?:<!\[CDATA\[)?([^<]+?)(?=(?:\]\]>)?</)`;

/** In YAML, the lines that are indented as far as the first. */
const BLOCK_SCALAR = pattern(
  "gi",
)`${NAME}(?:["']?\r?\n {0,80}value)?: [|>][+-]?\r?\n( {1,80})(\S.*(?:\r?\n\1.*)*)`;

/** The secret is the last group of `block`, and ends its match. */
function secretsIn(text: string, block: RegExp): Span[] {
  return Array.from(text.matchAll(block), (match) => {
    const end = match.index + match[0].length;
    return secretBetween(text, end - (match.at(-1)?.length ?? 0), end);
  });
}

/** Each form runs only on text with its mark, so most are never even compiled. */
const FORMS: [mark: RegExp, find: (text: string) => Span[]][] = [
  [
    /value(?:\\?["'])? {0,20}[:=]|-value /i,
    (text) => PAIRS.flatMap((lead) => secretsAfter(text, lead, true)),
  ],
  [/,(?:\s|\\[nrt]){0,80}\\?["']/, (text) => ITEMS.flatMap((lead) => secretsAfter(text, lead))],
  [/<\//, (text) => secretsIn(text, ELEMENT)],
  [/: [|>]/, (text) => secretsIn(text, BLOCK_SCALAR)],
];

/** Redacts the values that another part of a document or a call marks as secret. */
export function redactStructured(text: string): string {
  if (!NAME_HINT.test(text)) return text;
  return redactSpans(
    text,
    FORMS.flatMap(([mark, find]) => (mark.test(text) ? find(text) : [])),
  );
}
