import { matchAt, type Span } from "./spans.js";

const QUOTED = /(")((?:[^"\\\n]|\\.)*)"|(')([^'\n]*)'|(\\")((?:[^"\\\n]|\\[^"\n])*)\\"/y;
const BARE = /(\\?["'])?((?:[^\s"'`\\;|&<>(){}$]|\$(?![({])|(?<=\w)\{\w{1,20}\}|\\[^\s"'\\nrt])+)/y;
const REFERENCE =
  /\\?["']?(?:\\?\$(?:[({]|[A-Za-z_]\w{0,80}(?![\w$!@#%^*])|\d\b(?!\$))|%\w{1,80}%|\{\{|`|\[redacted\])/y;
/** What follows a quote that closes a string, as in `grep "TOKEN=" file`. */
const AFTER_STRING = /^(?:\s|[;|&),+\]}>]+(?:\s|$))/;
const PLACEHOLDER =
  /^(?:\W*|\d{1,3}|true|false|null|none|nil|undefined|<[\w -]*>|\{\w*\}|%s|(?:~|\.\.?|\/[a-z._-]+)\/.*)$/i;
const CODE_OR_PROSE =
  /^(?:str|string|number|bool|boolean|any|unknown|required|optional|missing|invalid|expired|empty|read|write|include|omit|yes|no|flag|option|await|new|(?:ConvertTo|Read|Get|New)-[a-z]+|[A-Za-z_]+(?:[?!]?\.[A-Za-z_]+)+!?|[A-Za-z]+\[.*|\[.*)$/i;

function readsAsProse(word: string, before: string, after: string): boolean {
  if (CODE_OR_PROSE.test(word)) return true;
  if (!/^[A-Za-z_-]{1,19}$/.test(word) || /-[a-z]+ +$/i.test(before)) return false;
  return /^(?: [A-Za-z]|<)/.test(after) || /(?:^|[^\w-])token ?[:=] *$|= $/i.test(before);
}

/**
 * Where the secret at `index` lies, without its quotes; an empty span says where to search on.
 * `loose` says that prose or code could stand there too, so an unquoted word is judged first.
 */
export function secretAt(text: string, index: number, loose = false): Span {
  const none: Span = [index, index];
  if (matchAt(REFERENCE, text, index)) return none;
  const quoted = matchAt(QUOTED, text, index);
  if (quoted) {
    const [quote = "", value = ""] = quoted.slice(1).filter((group) => group !== undefined);
    if (AFTER_STRING.test(value) || PLACEHOLDER.test(value)) return none;
    return [index + quote.length, index + quote.length + value.length];
  }
  const [, unclosedQuote = "", word = ""] = matchAt(BARE, text, index) ?? [];
  const value = word.replace(word.includes("[") ? /[,.:]$/ : /[,.:\]]{1,3}$/, "");
  const start = index + unclosedQuote.length;
  const end = start + value.length;
  const harmless =
    PLACEHOLDER.test(value) ||
    text[end] === "(" ||
    (loose && readsAsProse(value, text.slice(Math.max(0, index - 16), index), text.slice(end, end + 2)));
  return [harmless ? end : start, end];
}

/** The secret that follows each match of `lead`, a global pattern. */
export function secretsAfter(text: string, lead: RegExp, loose = false): Span[] {
  const spans: Span[] = [];
  lead.lastIndex = 0;
  while (lead.test(text)) {
    const span = secretAt(text, lead.lastIndex, loose);
    lead.lastIndex = span[1];
    spans.push(span);
  }
  return spans;
}

/** Text that no quote bounds, such as an element's content or a here-document, less the space around it. */
export function secretBetween(text: string, start: number, end: number): Span {
  const content = text.slice(start, end);
  const value = content.trim();
  if (matchAt(REFERENCE, value, 0) || PLACEHOLDER.test(value)) return [end, end];
  const first = end - content.trimStart().length;
  return [first, first + value.length];
}
