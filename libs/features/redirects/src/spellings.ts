import { programOf, subcommandIndex } from "@afterloop/shell";

/** The command without its global options, and with a known program by its bare name. */
export function bare(words: string[]): string[] {
  const { path, name } = programOf(words[0] ?? "");
  const at = subcommandIndex(words);
  return [at === undefined ? path : name, ...words.slice(at ?? 1)];
}

/** Two commands without the spelling that they share, so that an edit is the same one however it was met. */
export function respelled(before: string[], after: string[]): [string[], string[]] {
  const [bad, good] = [before, after].map((words) => ({
    path: programOf(words[0] ?? "").path,
    options: words.slice(1, subcommandIndex(words) ?? 1).join(" "),
  })) as [Spelling, Spelling];
  if (bad.options !== good.options) return [before.with(0, bad.path), after.with(0, good.path)];
  return bad.path === good.path
    ? [bare(before), bare(after)]
    : [bare(before).with(0, bad.path), bare(after).with(0, good.path)];
}

interface Spelling {
  path: string;
  options: string;
}
