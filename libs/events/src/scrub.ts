// Every pattern here must stay linear: it starts at a literal, and each repeat is bounded, or
// ends the match, or stops at a character that the next attempt would have to begin with.

export const REDACTED = "[redacted]";

function pattern(flags: string): (source: TemplateStringsArray, ...parts: string[]) => RegExp {
  return (source, ...parts) => new RegExp(String.raw(source, ...parts), flags);
}

const TOKEN_SHAPES: [prefix: string, rest: RegExp][] = [
  ["gh[pousr]_", /[A-Za-z0-9]{20,}/],
  ["afterloop_tk_", /[\w-]{40,}/],
  ["github_pat_", /\w{20,}/],
  ["gl(?:pat|rt|dt|ptt|cbt|oas)-", /[\w-]{20,}(?:\.\w{2}\.\w{9})?/],
  ["x(?:ox[abeprs]|app)-", /\d[A-Za-z0-9-]{9,}/],
  ["sk-", /(?:ant|proj|svcacct|admin|or-v1)-[\w-]{16,}|[A-Za-z0-9]{20,}/],
  ["(?:gsk_|hf_|npm_|xai-|whsec_)", /[A-Za-z0-9]{30,}/],
  ["(?:AIza|GOCSPX-|ya29\\.|pypi-Ag|dckr_pat_)", /[\w.-]{23,}[\w-]/],
  ["A[KS]IA", /[A-Z0-9]{16}(?![A-Za-z0-9])/],
  ["[sr]k_(?:live|test)_", /[A-Za-z0-9]{16,}/],
  ["eyJ", /(?<![_-]eyJ)[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]+)*/],
];
const TOKEN = pattern("g")`(?<=^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2})(?:${TOKEN_SHAPES.map(
  ([prefix, rest]) => `${prefix}(?:${rest.source})`,
).join("|")})`;

const KEY_LABEL = "[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----";
const BREAK = String.raw`(?:\s|\\{1,2}[nr]){1,40}`;
const KEY_HEADER = String.raw`(?:Proc-Type|DEK-Info): [\w,-]+`;
const KEY_FROM_START = pattern("g")`-----BEGIN ${KEY_LABEL}(?:${[
  String.raw`(?:[\w\s+/=\\:,.]|-(?!----))*-----END ${KEY_LABEL}`,
  `(?:${BREAK}(?:${KEY_HEADER}|[A-Za-z0-9+/=]{16,}))+(?:${BREAK}[A-Za-z0-9+/=]+$)?`,
].join("|")})`;
const KEY_TO_END = pattern(
  "g",
)`(?:[A-Za-z0-9+/=]{40,}(?:${BREAK})?)+((?:[A-Za-z0-9+/=]{1,39}${BREAK})?-----END ${KEY_LABEL})?`;

/** Secrets that follow group 1 and have a grammar of their own. */
const EMBEDDED = [
  /(hooks\.slack\.com\/(?:services|workflows|triggers)\/|discord(?:app)?\.com\/api\/webhooks\/|webhook\.office\.com\/webhookb2\/)[\w/@-]{16,}/g,
  /(api\.telegram\.org\/bot)\d+:[\w-]+/g,
  /(:\/\/[^\s/:"'`;|<>()[\]]*:)(?![$%{*[])[^\s/"'`|<>]+(?=@[\w$[{])/g,
  /(:\/\/)[\w-]{20,}(?=(?::\[redacted\]|:)?@)/g,
  /(\bcookie\\?["']?: ?\\?["']?)[\w.-]+=(?!\$)[\w.%+/=:~-]+(?:; ?[\w.-]+=[\w.%+/=:~-]*)*/gi,
  /(\bbearer )(?=[a-z._~+/-]{0,40}\d|[a-z]{24})[\w.~+/=-]{11,}[\w=]/gi,
  /(\bBasic )(?=[A-Za-z+/]{0,40}[\d=]|[A-Za-z]{0,9}[a-z][A-Z]{2})(?:[A-Za-z0-9+/]{4}){2,}[A-Za-z0-9+/=]{4}(?![\w+/=])/g,
  /(_KEY ?[=:] ?\\?["']?)(?=[A-Za-z+/_-]{0,40}\d)(?:[a-z]{2,8}[_-])?[A-Za-z0-9+/]{16}[\w+/=-]*/g,
  /(\becho (?:-n )?["']?)[^\s"'`$;|&<>()\\]+(?=["']? ?\| ?(?:sudo -S|[^\n|;&]{0,120}--(?:password-stdin|with-token)))/g,
];

const NAME = `(?:token|secret|pass(?:word|wd|phrase)|(?<=[_.;-])(?:pass|pwd)|_auth|credentials?|(?:api|access|secret|private|account|signing|encryption|master|license|subscription)[_-]?key(?:_base)?)`;
const NAMED = String.raw`(?<!unexpected )${NAME}(?:\\?["']\]?)?`;
const SCHEME = "(?:bearer|basic|token|bot|apikey|negotiate)";
const CURL_USER = String.raw`\s(?:-[a-zA-Z]{0,5}[uU] {0,9}|--(?:proxy-)?user[ =]{1,9})`;
const USER = String.raw`[^\s:"']{0,100}:`;

/** Text after which the next word, quoted or not, is a secret. */
interface Lead {
  lead: RegExp;
  /** The same text also occurs in prose and code, so an unquoted word is judged first. */
  loose?: boolean;
  /** Limits the lead to the arguments of one program. */
  within?: RegExp;
}

function argumentsOf(program: string): RegExp {
  return pattern("g")`\b(?:${program}) (?:\\\r?\n|"[^"\n]*"|'[^'\n]*'|[^\n;|&])*`;
}

const LEADS: Lead[] = [
  { lead: pattern("gi")`authorization\\?["']?[:=] ?\\?["']?${SCHEME} +`, loose: true },
  { lead: pattern("gi")`authorization\\?["']?[:=] ?(?! |\\?["']?${SCHEME}\b)`, loose: true },
  { lead: pattern("gi")`${NAMED}=(?![=>~])` },
  { lead: pattern("gi")`${NAMED}(?:(?<=["']):|:(?=[ \t"'])| +(?::|:?=>?)(?![=~]))[ \t]*`, loose: true },
  { lead: /\b(?:x-[a-z-]{0,20}(?:key|token)|private-token):/gi },
  { lead: /[?&](?:key|sig|auth|jwt|(?:x-amz-|x-goog-)?signature)=/gi },
  { lead: pattern("gi")`(?<![\w-])--?(?!-|no-|with-|ask-)[a-z-]{0,30}${NAME} +(?![ -]|id=)`, loose: true },
  { lead: pattern("gi")`\bconfig(?:ure)? set \S{0,100}${NAME} +` },
  { lead: /\b(?:IDENTIFIED BY|PASSWORD|identified by|with password) (?=')|\blogin \S{1,100} password /g },
  { lead: /\bvault login +(?![ -]|\w+=)/g, loose: true },
  { lead: /\bsshpass +-p *| -(?:pass(?:in|out|word)?) pass:/g },
  { within: argumentsOf("curl"), lead: pattern("g")`${CURL_USER}(?=["']${USER}[^$])|${CURL_USER}${USER}` },
  { within: argumentsOf("curl"), lead: /\s(?:-b|--cookie) +(?=["']?[\w.-]+=)/g },
  { within: argumentsOf("(?:mysql|mariadb)[a-z-]{0,12}"), lead: /\s-p(?!\d+:\d)/g },
  { within: argumentsOf("redis-cli"), lead: /\s-a +/g },
  { within: argumentsOf("sqlcmd|zip|unzip"), lead: /\s-P +/g },
  { within: argumentsOf("login|mongo(?:sh|dump|restore)?|twine"), lead: /\s-p +(?!\d+:\d)/g },
  { within: argumentsOf("secret set"), lead: /\s(?:-b|--body)[ =]+/g },
];

const SUSPECT = pattern(
  "i",
)`token|secret|pass|pwd|key|auth|credential|cookie|bearer|basic |://|hook|telegram|[?&](?:sig|jwt|x-)|identified|vault | -|${TOKEN_SHAPES.map(
  ([prefix]) => prefix,
).join("|")}`;

const MAX_PASSES = 4;

const QUOTED = /(")((?:[^"\\\n]|\\.)*)"|(')([^'\n]*)'|(\\")((?:[^"\\\n]|\\[^"\n])*)\\"/y;
const BARE = /(\\?["'])?((?:[^\s"'`\\;|&<>(){}$]|\$(?![({])|\\[^\s"'\\nrt])+)/y;
const REFERENCE =
  /\\?["']?(?:\\?\$(?:[({]|[A-Za-z_]\w{0,80}(?![\w$!@#%^*])|\d\b(?!\$))|%\w{1,80}%|\{\{|`|\[redacted\])/y;
/** What follows a quote that closes a string, as in `grep "TOKEN=" file`. */
const AFTER_STRING = /^(?:\s|[;|&),+\]}>]+(?:\s|$))/;
const PLACEHOLDER =
  /^(?:\W*|\d{1,3}|true|false|null|none|nil|undefined|<[\w -]*>|\{\w*\}|%s|(?:~|\.\.?|\/[a-z._-]+)\/.*)$/i;
const CODE_OR_PROSE =
  /^(?:str|string|number|bool|boolean|any|unknown|required|optional|missing|invalid|expired|empty|read|write|include|omit|yes|no|flag|option|await|new|[A-Za-z_]+(?:[?!]?\.[A-Za-z_]+)+!?|[A-Za-z]+\[.*|\[.*)$/i;

function matchAt(sticky: RegExp, text: string, index: number): RegExpExecArray | null {
  sticky.lastIndex = index;
  return sticky.exec(text);
}

function readsAsProse(word: string, before: string, after: string): boolean {
  if (CODE_OR_PROSE.test(word)) return true;
  if (!/^[A-Za-z_-]{1,19}$/.test(word) || /-[a-z]+ +$/i.test(before)) return false;
  return /^(?: [A-Za-z]|<)/.test(after) || /(?:^|[^\w-])token ?[:=] *$|= $/i.test(before);
}

/** Where the secret at `index` lies, without its quotes; an empty span says where to search on. */
function secretAt(text: string, index: number, loose: boolean): [start: number, end: number] {
  const none: [number, number] = [index, index];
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

function redactAfter(text: string, { lead, loose = false }: Lead): string {
  let result = "";
  let copied = 0;
  lead.lastIndex = 0;
  while (lead.test(text)) {
    const [start, end] = secretAt(text, lead.lastIndex, loose);
    lead.lastIndex = end;
    if (start === end) continue;
    result += text.slice(copied, start) + REDACTED;
    copied = end;
  }
  return result + text.slice(copied);
}

function redact(text: string): string {
  let result = text;
  if (result.includes("PRIVATE KEY")) {
    result = result
      .replace(KEY_FROM_START, REDACTED)
      .replace(KEY_TO_END, (lines: string, end?: string) => (end ? REDACTED : lines));
  }
  result = result.replace(TOKEN, REDACTED);
  for (const embedded of EMBEDDED) result = result.replace(embedded, `$1${REDACTED}`);
  for (const rule of LEADS) {
    result = rule.within
      ? result.replace(rule.within, (command) => redactAfter(command, rule))
      : redactAfter(result, rule);
  }
  return result;
}

/** Agents repeat their commands, and every consumer checks every record again. */
const knownClean = new Set<string>();
const MAX_KNOWN_CLEAN = 10_000;
const MAX_KNOWN_LENGTH = 200;

/**
 * Replaces secrets with `[redacted]`, in time linear in the text. Quotes are kept, so a shell
 * command or JSON document parses as before, and scrubbing the result again changes nothing.
 */
export function scrub(text: string): string {
  if (knownClean.has(text) || !SUSPECT.test(text)) return text;
  const scrubbed = redactAll(text);
  if (scrubbed === text && text.length <= MAX_KNOWN_LENGTH) {
    if (knownClean.size === MAX_KNOWN_CLEAN) knownClean.clear();
    knownClean.add(text);
  }
  return scrubbed;
}

function redactAll(text: string): string {
  let current = text;
  // One replacement can complete another rule's context, so rules run until the text settles.
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const next = redact(current);
    if (next === current) break;
    current = next;
  }
  return current;
}
