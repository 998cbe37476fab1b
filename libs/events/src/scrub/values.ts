// Reads the value at a place, and judges whether it can be a secret there.
import { isOdd, isOpaque, isTechnical } from "./looks.js";
import { matchAt, REDACTED, type Span } from "./spans.js";

/**
 * What a value must look like to be redacted. The less sure the place, the more is asked of the value:
 * - `any`: anything but a variable, a placeholder, a path or code;
 * - `uncommon`: nor a word that prose or a type would have there;
 * - `alone`: and a plain word must also end its line or item, as in YAML;
 * - `odd`: letters mixed with digits or symbols, like `hunter2`;
 * - `opaque`: long and meaningless, or made to satisfy a password policy.
 */
export type Need = "any" | "uncommon" | "alone" | "odd" | "opaque";

const QUOTED =
  /("""|'''|["'`‘“])((?:(?!\1)[^\\\n’”]|\\.)*)(?:\1|[’”])|(\{)((?=\w*[^\w\s}])[^\s"'{}:,.]{4,99})\}/y;
const BARE_CHARACTER = String.raw`[^\s"'\x60\\;|&<>(){}$,]|\$(?![({])|[&,](?![\w.-]{1,40}[=:])(?=[\w!#%*@^])|(?<=\w)[{(]\w{1,20}[})](?=\w)|(?<=\d[A-Za-z]{1,9})[{(](?=[A-Za-z]{0,9}\d[\w!#%*@^]{0,40}(?:\s|$))|\\[^\s"'\\nrt]`;
/** Only the start of a value is judged, so that a hostile text is not read again and again. */
const BARE_START = new RegExp(`(["']?)((?:${BARE_CHARACTER}){1,100})`, "y");
const BARE_REST = new RegExp(`(?:${BARE_CHARACTER})*`, "y");
const REFERENCE =
  /["']?(?:\\?\$(?:[({]|[A-Za-z_]\w{0,80}(?![\w$!@#%^*])|\d\b(?!\$))|%\w{1,80}%|\{\{|#\{|\[redacted\](?![^\s"'`\\;,.:&|)}\]<@]))/y;
/** Names of variables are words, in one case or in camel case. `$Tr0ngPw9` is a password. */
const LIKE_NO_VARIABLE =
  /["']?\$(?=\w{0,80}[a-z])(?:\w{0,80}[a-z]\d{1,80}[A-Za-z]\w{0,80}\d|\w{0,80}[a-z]\d{3})/y;
/** What follows a quote that closes a string, as in `grep "TOKEN=" file`. */
const AFTER_STRING = /^(?:\s|[;|&),+\]}>]+(?:\s|$))/;
const PLACEHOLDER =
  /^(?:\W*|\d{1,3}|true|false|yes|no|on|off|null|none|nil|undefined|include|omit|same-origin|<[\w -]*>|\{[\w.]*\}|%[sv]|@?(?:~|\.\.?|\/[a-z._-]+|\/Users|[A-Za-z]:)[/\\].*|\/[a-z]{1,12}|\[redacted\]|https?:\/\/.*)$/i;
const COMMON =
  /^(?:str|string|number|int|bool|boolean|any|unknown|object|bytes|text|varchar|required|optional|missing|invalid|expired|incorrect|denied|failed|error|ok|empty|unset|set|read|write|inherit|enabled|disabled|default|basic|bearer|flag|option|argument|value|await|new|is|was|not|to|for|or|and|in|of|with|from|as|if|the|an?|must|(?:ConvertTo|Read|Get|New)-[a-z]+)$/i;
const USAGE = /^[A-Z_]*(?:TOKEN|PASSWORD|SECRET|KEY)$/;
/** A member, an index or a type. */
const CODE = /^[&*!]?[A-Za-z_]\w*(?:(?:[?!]?\.|::)[A-Za-z_]+)+!?$|^[A-Za-z_.]*\[|^&[a-z]+$/;
const VARIABLE = /^[a-z_.]*(?:token|key|secret|pass|pw|auth|cred)[a-z_]*$|^[a-z_]+(?:\.[a-z_]+)+$/i;
const WORDS = /^[A-Za-z_-]{1,19}$/;

function meets(need: Need, value: string): boolean {
  if (PLACEHOLDER.test(value)) return false;
  if (need === "any") return true;
  if (need === "odd") return isOdd(value);
  if (need === "opaque") return isOpaque(value);
  return !COMMON.test(value) && !USAGE.test(value) && !isTechnical(value);
}

/** `after` is the text that follows the value. */
function isCodeOrProse(need: Need, value: string, after: string): boolean {
  if (/^[([]/.test(after) && /^[\w.:!$]+$/.test(value)) return true;
  if (/^[A-Za-z_.]+\[["'\w]/.test(value + after)) return true;
  if (need === "any") return /^(?:\)|, |,\n)/.test(after) && VARIABLE.test(value);
  if (CODE.test(value)) return true;
  if (need !== "alone" || isOdd(value) || !/^[A-Za-z_-]+$/.test(value)) return false;
  const isDeclared =
    /^(?:[;)<]|,\n| [={?]| \| \w)/.test(after) || (VARIABLE.test(value) && /^(?:,| })/.test(after));
  return isDeclared || (WORDS.test(value) && /^(?:,? [A-Za-z'"`(][^:=]*$|:)/.test(after));
}

/** Where the secret at `index` lies, without its quotes. The span is empty if there is none. */
export function secretAt(text: string, index: number, need: Need = "any"): Span {
  const none: Span = [index, index];
  if (matchAt(REFERENCE, text, index) && !matchAt(LIKE_NO_VARIABLE, text, index)) return none;
  const quoted = matchAt(QUOTED, text, index);
  if (quoted) {
    const [quote = "", value = ""] = quoted.slice(1).filter((group) => group !== undefined);
    const isCommand = quote === "`" && /\s|\$\{/.test(value);
    if (isCommand || AFTER_STRING.test(value) || !meets(need, value)) return none;
    return [index + quote.length, index + quote.length + value.length];
  }
  const [, unclosedQuote = "", word = ""] = matchAt(BARE_START, text, index) ?? [];
  const start = index + unclosedQuote.length;
  const trim = (some: string): string => some.replace(some.includes("[") ? /[,.:]$/ : /[,.:\]]{1,3}$/, "");
  const value = trim(word);
  const end = start + value.length;
  if (!meets(need, value) || isCodeOrProse(need, value, text.slice(end, end + 16))) return none;
  return [start, start + trim(word + matchAt(BARE_REST, text, start + word.length)?.[0]).length];
}

/** The secret that follows each match of `lead`, a global pattern. */
export function secretsAfter(text: string, lead: RegExp, need: Need = "any"): Span[] {
  const spans: Span[] = [];
  lead.lastIndex = 0;
  while (lead.test(text)) {
    const span = secretAt(text, lead.lastIndex, need);
    lead.lastIndex = span[1];
    spans.push(span);
  }
  return spans;
}

/** Text that no quote bounds, such as an element's content or a here-document, less the space around it. */
export function secretBetween(text: string, start: number, end: number, need: Need = "any"): Span {
  const content = text.slice(start, end);
  const value = content.trim();
  if (value === REDACTED || matchAt(REFERENCE, value, 0)?.[0].match(/[$%{]/) || !meets(need, value))
    return [end, end];
  const first = end - content.trimStart().length;
  return [first, first + value.length];
}
