/** Which commands a rule matches, and what it makes of them. */
export interface Pattern {
  /** The words that a command starts with. */
  match: string[];
  /** With a flag, `to` replaces it. Without one, `to` replaces the matched words. */
  flag?: string;
  /** The flag's letters are dropped from a bundle such as `-rn`, and match nowhere else. */
  in_bundle?: boolean;
  to: string[];
}

/** Words `from <= index < until` give way to `to`. */
export interface Splice {
  from: number;
  until: number;
  to: string[];
}

/** Longer ones are more likely a long option with one dash, or a flag joined to its value. */
export const BUNDLE = /^-[a-zA-Z]{2,4}$/;

/** A word that means the same to a shell wherever it is put. Rules consist of these alone. */
export function isPlain(word: string): boolean {
  return /^[\w@%+=:,./-]{1,200}$/.test(word);
}

export function spliceFor(pattern: Pattern, words: string[]): Splice | undefined {
  const { match, flag, in_bundle, to } = pattern;
  if (match.length === 0 || match.some((word, index) => words[index] !== word)) return undefined;
  if (flag === undefined) {
    const isFixed = to.length > match.length && to.every((word, index) => words[index] === word);
    return isFixed ? undefined : { from: 0, until: match.length, to };
  }
  for (let from = 1; from < words.length && words[from] !== "--"; from++) {
    const word = words[from] as string;
    const replaced = in_bundle ? withoutLetters(word, flag) : withFlagReplaced(word, flag, to);
    if (replaced) return { from, until: from + 1, to: replaced };
  }
  return undefined;
}

function withoutLetters(word: string, flag: string): string[] | undefined {
  const letters = [...flag.slice(1)];
  if (!BUNDLE.test(word) || !letters.every((letter) => word.includes(letter))) return undefined;
  const rest = [...word].filter((letter) => !letters.includes(letter)).join("");
  return rest === "-" ? undefined : [rest];
}

function withFlagReplaced(word: string, flag: string, to: string[]): string[] | undefined {
  return word === flag || word.startsWith(`${flag}=`)
    ? to.map((other) => other + word.slice(flag.length))
    : undefined;
}

export function scopeOf({ match, flag }: Pattern): string {
  return [...match, "…", ...(flag ? [flag] : [])].join(" ");
}
