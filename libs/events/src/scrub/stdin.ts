import { matchAt, pattern, redactSpans, type Span } from "./spans.js";
import { secretAt, secretBetween } from "./values.js";
import { wordsFrom } from "./words.js";

const WORD_START = String.raw`(?:\b|\\n)`;

/** What marks a command that reads a secret from its standard input. */
const READS_SECRET = pattern("")`${[
  "--with-(?:token|api-key)",
  "-(?:pass(?:word|phrase)?|token|secret|key)-(?:from-)?stdin",
  "--stdin-?(?:pass|token)",
  "--pass(?:word|phrase)-fd[ =]0",
  String.raw`-(?:pass(?:word|phrase)?|token|secret|key)(?:-file)?[ =](?:-|/dev/stdin)(?!\S)`,
  " -pass(?:in|out)? stdin",
  String.raw`${WORD_START}sudo (?:-[ugp] \S{1,40} |-\w{1,9} ){0,3}(?:-[a-zA-Z]{0,3}S|--stdin)`,
  String.raw`${WORD_START}(?:chpasswd|smbpasswd|vncpasswd|cryptsetup|kinit|encrypt_string|ConvertTo-SecureString)\b`,
  String.raw`${WORD_START}(?:passwd|su)(?<=(?:^|[\n;|&]|\\n|sudo|openssl)\s{0,9}(?:passwd|su))(?!\S)`,
  String.raw`${WORD_START}htpasswd (?:-\w{1,9} ){0,3}-\w{0,9}i`,
  String.raw`${WORD_START}(?:secrets? (?:set|put|create|versions add)|secret-tool store|keyring set|pass insert)\b`,
  String.raw`${WORD_START}(?:(?:vault|docker|podman) login|vercel env add|kv put|ssh-add)\b`,
].join("|")}`;

/** How far to either side of a pipe or a redirection the command is read. */
const REACH = 300;
/** In a JSON string the break is escaped, unlike the argument of `tr -d '\n'`. */
const LINE_BREAK = /\n|\\n(?!\\?["'])/g;
const PIPE = /(?:[ \t]|\\\r?\n){0,80}\|(?!\|)\s{0,80}(?:(?:base64|tr|head)\b[^\n|;&]{0,40}\|\s{0,80}){0,2}/y;
const COMMAND = pattern("y")`(?:\\\r?\n|(?!${LINE_BREAK.source})[^;|&]){0,${String(REACH)}}`;
const PRINTER = pattern("g")`${WORD_START}(echo|printf|yes|Write-Output)(?= )`;
/** PowerShell pipes a string that stands by itself. */
const LONE_STRING = /(?:^|[\n;&=({`]) {0,80}("[^"\n]{1,4096}"|'[^'\n]{1,4096}')(?= ?\|)/g;
const REDIRECTION = /<<< {0,9}(?:\$(?='))?|<<-? ?\\?["']?(\w{1,40})(?:\\?["'])?/g;

function commandAfter(text: string, index: number): string {
  return matchAt(COMMAND, text, index)?.[0] ?? "";
}

function commandBefore(text: string, index: number): string {
  const before = text
    .slice(Math.max(0, index - REACH), index)
    .replace(/\\\r?\n/g, " ")
    .replace(LINE_BREAK, "\n");
  return before.slice(Math.max(...["\n", ";", "|", "&"].map((mark) => before.lastIndexOf(mark))) + 1);
}

function pipedToReader(text: string, index: number): boolean {
  const pipe = matchAt(PIPE, text, index);
  return pipe !== null && READS_SECRET.test(commandAfter(text, index + pipe[0].length));
}

function printedSecrets(text: string): Span[] {
  const spans: Span[] = [];
  PRINTER.lastIndex = 0;
  for (let match = PRINTER.exec(text); match; match = PRINTER.exec(text)) {
    const { words, end } = wordsFrom(text, PRINTER.lastIndex);
    PRINTER.lastIndex = end;
    const substituted =
      text.endsWith("<(", match.index) && READS_SECRET.test(commandBefore(text, match.index));
    if (!substituted && !pipedToReader(text, end)) continue;
    const hasFormat = match[1] === "printf" && words.length > 1;
    for (const word of words.slice(hasFormat ? 1 : 0))
      if (!/^-[neE]{1,3}$/.test(word.text)) spans.push(secretAt(text, word.start));
  }
  return spans;
}

function pipedStrings(text: string): Span[] {
  return Array.from(text.matchAll(LONE_STRING)).flatMap(({ index, 0: whole, 1: string = "" }) => {
    const end = index + whole.length;
    return pipedToReader(text, end) ? [secretAt(text, end - string.length)] : [];
  });
}

/** The lines after the one at `index`, up to `tag` or, where it was cut off, the end. */
function hereDocument(text: string, index: number, tag: string): Span {
  const lineBreak = matchAt(LINE_BREAK, text, index);
  if (!lineBreak) return [text.length, text.length];
  const start = lineBreak.index + lineBreak[0].length;
  const closing =
    lineBreak[0] === "\n" ? pattern("g")`\n[ \t]*${tag}(?!\w)` : pattern("g")`\\n *${tag}(?!\w)|(?<!\\)"`;
  return [start, Math.max(start, matchAt(closing, text, lineBreak.index)?.index ?? text.length)];
}

function redirectedSecrets(text: string): Span[] {
  const spans: Span[] = [];
  REDIRECTION.lastIndex = 0;
  for (let match = REDIRECTION.exec(text); match; match = REDIRECTION.exec(text)) {
    const [, tag] = match;
    const next = REDIRECTION.lastIndex;
    const rest = commandAfter(text, next);
    const isRead = READS_SECRET.test(commandBefore(text, match.index) + rest);
    if (!isRead && !pipedToReader(text, next + rest.length)) continue;
    const [start, end] = tag ? hereDocument(text, next, tag) : secretAt(text, next);
    spans.push(tag ? secretBetween(text, start, end) : [start, end]);
    REDIRECTION.lastIndex = end;
  }
  return spans;
}

export function feedsReader(text: string): boolean {
  return (text.includes("|") || text.includes("<")) && READS_SECRET.test(text);
}

/** Redacts what is piped or redirected into a program that reads a secret from it. */
export function redactInput(text: string): string {
  if (!feedsReader(text)) return text;
  return redactSpans(text, [...printedSecrets(text), ...pipedStrings(text), ...redirectedSecrets(text)]);
}
