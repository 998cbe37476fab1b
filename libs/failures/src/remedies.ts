// Commands that put right what another command lacked: an install, a build, a formatter, a variable.
import {
  ENVIRONMENT_VARIABLE,
  isPlain,
  NO_REMEDY_VARIABLE,
  ONLY_CHECKS,
  REMEDIES,
  type RemedyKind,
  SETTING_VARIABLE,
  TAKES_OPERANDS,
  UNSAFE_WORD,
} from "@afterloop/shell";

const MAX_WORDS = 8;

export interface Fix {
  /** The same for one fix, whatever its operands. */
  key: string;
  how: "replace" | "flags" | "variable" | RemedyKind;
  /** What to run. It holds only plain words, and no operand that varies. */
  command: string;
  /** The words that `replace` gives up, or the flag that `flags` does; and what takes their place. */
  from?: string;
  to?: string;
}

/** Not a path that varies or that is one machine's, nor anything that lowers safety. */
export function isQuotable(word: string): boolean {
  return isPlain(word) && !UNSAFE_WORD.test(word) && !/^([/~]|\w:)|\.\.\/|=\//.test(word);
}

export function findRemedy(words: string[]): Fix | undefined {
  const [program = ""] = words;
  if (TAKES_OPERANDS.test(program) || /^(git(?! submodule)|gh) /.test(words.join(" "))) return undefined;
  const text = words.slice(0, MAX_WORDS).join(" ");
  for (const [how, pattern] of REMEDIES) {
    const key = pattern.exec(text)?.[0];
    if (!key) continue;
    if (how === "format" && words.some((word) => ONLY_CHECKS.test(word)) && !words.includes("-w"))
      return undefined;
    if (words.some((word) => UNSAFE_WORD.test(word) || word === "-f") && how !== "start") return undefined;
    const named = key
      .split(" ")
      .filter((word, index) => index === 0 || how !== "format" || !/^[^@]*[/.]/.test(word));
    const command = [...named, ...(how === "start" ? ["-d"] : [])].join(" ");
    return named.every(isQuotable) ? { key: named.join(" "), how, command } : undefined;
  }
  return undefined;
}

/** The variables that a line sets. A value is kept only if it is a switch or a setting. */
export function variablesIn(line: string): Fix[] {
  const settings = line.includes("=") ? line.matchAll(/(?:^|[\s;&(])([A-Z][A-Z\d_]+)=(\S*)/g) : [];
  return [...settings]
    .filter(([, name = ""]) => ENVIRONMENT_VARIABLE.test(name) && !NO_REMEDY_VARIABLE.test(name))
    .slice(0, MAX_WORDS)
    .map(([, name = "", value = ""]) => {
      const isShown = /^([01]|true|false)$/.test(value) || (SETTING_VARIABLE.test(name) && isQuotable(value));
      return { key: name, how: "variable", command: `${name}=${isShown ? value : "…"}` };
    });
}
