// Requests that a length-based score takes for easy, and are not. Only a `low` message gets here, so it is short.
import { countWords } from "./score.js";

const anyOf = (words: string): string =>
  `(?:${words
    .trim()
    .split(/\s*,\s*/)
    .join("|")})`;
const set = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

/** Of a longer text, which only a fitted scorer can find easy, no more is looked at. */
const LOOKED_AT = 4000;
/** Shorter requests, such as "fix the typo", are left to escalation. */
const MIN_WORDS = 5;

const RISKY = new RegExp(
  `\\b${anyOf(`race conditions?, (?:data|a|the|this) race, deadlock(?:s|ed|ing)?, concurren(?:t|cy), thread.safe(?:ty)?, memory leaks?,
  migrat(?:e|es|ing|ions?), (?:alter|drop|truncate) (?:\\w+ )?(?:\\w+ )?(?:table|column|index|database), schema change, backfill, data loss, corrupt(?:ed|ion),
  o?auth[nz2]?, authenticat\\w+, authori[sz]\\w+, log.?in, sign.?in, sso, saml, jwt, 2fa, mfa, passwords?, credentials?, secrets, api keys?, (?:access|refresh|session) tokens?, access control, permissions?, rbac,
  security, vulnerab\\w+, xss, csrf, ssrf, sql injection, (?:en|de)crypt\\w*, payments?, refunds?, stripe, credit cards?, double.charg\\w+,
  billing (?:bug|code|logic|flow|system|service), checkout (?:bug|flow), (?:in|on|to|from) prod(?:uction)?, production (?:data\\w*|db)`)}\\b`,
  "i",
);
const TRIVIA =
  /^\W{0,9}(what(?:'s| is| are) (?!wrong|causing|breaking)|what does .{1,60} (mean|stand for)|define |(who|when|where|how (many|much|old)) )/i;

export function isRiskyWork(text: string): boolean {
  return RISKY.test(text.slice(0, LOOKED_AT)) && !TRIVIA.test(text);
}

const CHANGE =
  anyOf(`add, address, adjust, align, allow, apply, build, bump, change, clean, create, delete, disable, display, drop, edit, enable,
  extend, extract, fix, generate, group, handle, hide, implement, improve, increase, introduce, make (?:it|them|this|that|sure|the), mark, modify, move, patch, port,
  reduce, refactor, remove, rename, reorder, replace, resolve, restructure, revert, rework, rewrite, simplify, split, support, switch, update, upgrade, use`);
const LEAD =
  anyOf(`^, [.!:;\\n]\\s, \\x2c\\s, \\s(?:and|then|also|please|just|now|let'?s)\\s, ^(?:also|please|just|now|let'?s|ok|okay)\\s,
  (?:can|could|would|will) (?:you|we)\\s, (?:want|need|like|try)(?: you)? to\\s, we should\\s`);
const ORDER = new RegExp(`${LEAD}\\s{0,9}${CHANGE}\\s`, "i");
/** Said and not asked, it is a fault to mend or a rule to build. */
const STATEMENT = new RegExp(
  `\\b${anyOf(`should, must, (?:does|do|did|is|are)(?:n't| not) (?:\\w+ )?(?:work|show|load|render|display|appear|open|appl|updat|run)\\w*, cannot, can't,
  no longer, anymore, broken?, breaks, bug, crash\\w*, errors?, fails, failing, wrong, incorrect\\w*, instead of`)}\\b`,
  "i",
);

export function asksForChange(text: string): boolean {
  const start = text.slice(0, LOOKED_AT).trim().replaceAll("’", "'");
  const isQuestion = /\?(\s|$)|^(why|what|how|which|is|are|does|do|should)\b/i.test(start);
  return countWords(start) >= MIN_WORDS && (ORDER.test(start) || (!isQuestion && STATEMENT.test(start)));
}

const ENGLISH =
  set(`the a an is are was be to of in on at for and or but it this that these i you we my your what who how why
  when where do does can could should would not with from please`);
/** The commonest words of other languages in the Latin script, that are no English. */
const NOT_ENGLISH =
  set(`el la los las del de que por para una uno con este esta esto en al lo se su favor os um uma com nao isso este ao
  le les des du une et est dans pour ce cette sur pas avec qui il der das den dem und ist nicht ein eine einen bitte mit im zu von auf
  di che per gli della nel questo het een van voor deze dit niet op och att det som ett og ikke na nie jest sie ve bir bu icin
  yang ini itu untuk tolong dan ke ja ei si cu pe`);

/** The word lists say nothing of such a text, so its low score is no sign that it is easy. */
export function isInAnotherLanguage(text: string): boolean {
  let balance = 0;
  // Addresses, paths and code are in no language.
  const prose = text
    .slice(0, LOOKED_AT)
    .replace(/[!-~]+/g, (token) => (/[/_@`=\d]|\w\.\w/.test(token) ? " " : token));
  for (const word of prose.toLowerCase().match(/[\p{L}\p{M}]+/gu) ?? []) {
    if (ENGLISH.has(word)) balance--;
    else if (/[^\p{sc=Latin}\p{M}]/u.test(word)) balance += countWords(word);
    else if (NOT_ENGLISH.has(word) || /[^a-z]/.test(word)) balance++;
  }
  return balance > 0;
}
