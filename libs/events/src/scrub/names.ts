import { pattern, redactSpans } from "./spans.js";
import { secretsAfter } from "./values.js";

/** How the name of a secret ends. */
export const NAME = `(?:token|secret|pass(?:word|wd|phrase)|(?<=[_.;-])(?:pass|pwd)|requirepass|masterauth|_auth|credentials?|(?:api|access|secret|private|account|signing|encryption|master|license|subscription)[_-]?key(?:_base)?)`;
const NAMED = String.raw`(?<!unexpected )${NAME}(?:\\?["']\]?)?`;
const SCHEME = "(?:bearer|basic|token|bot|apikey|negotiate)";

/** Text that matches this nowhere names no secret. */
export const NAME_HINT = /token|secret|pass|pwd|key|auth|credential|[?&](?:sig|jwt|x-)|identified/i;

/** Text after which the next word, quoted or not, is a secret. */
interface Lead {
  lead: RegExp;
  /** The same text also occurs in prose and code. */
  loose?: boolean;
}

const LEADS: Lead[] = [
  { lead: pattern("gi")`authorization\\?["']?[:=] ?\\?["']?${SCHEME} +`, loose: true },
  { lead: pattern("gi")`authorization\\?["']?[:=] ?(?! |\\?["']?${SCHEME}\b)`, loose: true },
  { lead: pattern("gi")`${NAMED}=(?![=>~])` },
  { lead: pattern("gi")`${NAMED}(?:(?<=["']):|:(?=[ \t"'])| +(?::|:?=>?)(?![=~]))[ \t]*`, loose: true },
  { lead: /\b(?:x-[a-z-]{0,20}(?:key|token)|private-token):/gi },
  { lead: /[?&](?:key|sig|auth|jwt|(?:x-amz-|x-goog-)?signature)=/gi },
  { lead: pattern("gi")`(?<![\w-])--?(?!-|no-|with-|ask-)[a-z-]{0,30}${NAME} +(?![ -]|id=)`, loose: true },
  { lead: /\b(?:IDENTIFIED BY|PASSWORD|identified by|with password) (?=')|\blogin \S{1,100} password /g },
  { lead: /\bIDENTIFIED WITH \w{1,40} BY (?=')|\bidentified (?:with \w{1,40} )?by (?=["'])/gi },
  { lead: /\blogin \S{1,100}(?:\r?\n|\\n)[ \t]{0,20}password +/g, loose: true },
  { lead: / -(?:pass(?:in|out|word)?) pass:/g },
];

/** Redacts the values that a name beside them marks as secret. */
export function redactNamed(text: string): string {
  if (!NAME_HINT.test(text)) return text;
  let result = text;
  for (const { lead, loose } of LEADS) result = redactSpans(result, secretsAfter(result, lead, loose));
  return result;
}
