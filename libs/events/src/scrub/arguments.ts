import { matchAt, pattern, type Span } from "./spans.js";
import { secretAt, secretsAfter } from "./values.js";
import { type Word, wordsFrom } from "./words.js";

/** Finds secrets in the arguments that begin at `start`, and says how far it read. */
export type Finder = (text: string, start: number) => { spans: Span[]; end: number };

const ARGUMENTS = /(?:[\\`]\r?\n|"[^"\n]*"|'[^'\n]*'|[^\n;|&])*/y;
/** Some programs prompt when another flag follows. */
const TO_VALUE = String.raw` +(?! |--|-\w(?!\S))`;

/** The secret follows `lead`, a global pattern, if the arguments match `when`. */
export function after(lead: RegExp, when?: RegExp): Finder {
  return (text, start) => {
    const args = matchAt(ARGUMENTS, text, start)?.[0] ?? "";
    const spans = when && !when.test(args) ? [] : secretsAfter(args, lead);
    return { spans: spans.map(([from, to]) => [start + from, start + to]), end: start + args.length };
  };
}

/** The secret is the value of a flag, as the next word or after `=`. */
export function flag(names: string, when?: RegExp): Finder {
  return after(pattern("g")`\s(?:${names})(?:=|${TO_VALUE})`, when);
}

/** The same for a one-letter flag that also takes its value attached, as getopt allows. */
export function letter(name: string, when?: RegExp): Finder {
  return after(pattern("g")`\s-${name}(?:${TO_VALUE}|(?=\S))`, when);
}

/** A plain word that another follows belongs to a sentence about the program. */
const SENTENCE = /[a-z]{1,19}[,.]? [a-z]{1,19}(?![\w=/-])/y;

interface OperandRule {
  /** The arguments must match this. */
  when?: RegExp;
  /** The flags whose value is the next word, and so no operand. */
  valued?: RegExp;
  /** The same words also occur in prose. */
  loose?: boolean;
}

/** The secrets are those of the operands that `pick` returns. */
export function operands(
  pick: (operands: Word[]) => Word[],
  { when, valued, loose }: OperandRule = {},
): Finder {
  return (text, start) => {
    const { words, end } = wordsFrom(text, start);
    if (when && !when.test(text.slice(start, end))) return { spans: [], end };
    const found = words.filter(
      (word, index) => !word.text.startsWith("-") && !valued?.test(words[index - 1]?.text ?? ""),
    );
    const secrets = pick(found).filter((word) => !matchAt(SENTENCE, text, word.start));
    return { spans: secrets.map((word) => secretAt(text, word.start, loose ? "uncommon" : "any")), end };
  };
}

/** Picks one operand, counting from 1. */
export function nth(position: number): (operands: Word[]) => Word[] {
  return (words) => words.slice(position - 1, position);
}

/** Picks each operand that stands `distance` after one that matches `key`. */
export function following(key: RegExp, distance = 1): (operands: Word[]) => Word[] {
  return (words) => words.filter((_, index) => key.test(words[index - distance]?.text ?? ""));
}
