import { withoutHomes } from "@afterloop/events";
import { isPlain, isPowerShell, layersOf, segmentsOf, type Word } from "@afterloop/shell";
import { matchIn, type Pattern } from "./pattern.js";

/** A corrected line is checked again, since it may hold a second mistake. */
const MAX_PASSES = 4;
/** Plain elsewhere, but here a splat, a home folder that is not expanded, an array, the end of parsing, or a flag that is split in two. */
const POWERSHELL_SYNTAX = /^[@~]|,|^--%$|^-[^-].*[.:]/;

export interface GateRule extends Pattern {
  id: string;
  mode: "deny" | "rewrite";
}

export type GateVerdict =
  | { decision: "pass"; command?: undefined; rule?: undefined; reason?: undefined }
  | {
      decision: "deny" | "rewrite";
      /** The whole line, corrected. */
      command: string;
      rule: string;
      /** Written for the agent. */
      reason: string;
    };

/** What cannot be parsed passes. Of the rules that match one command, the first applies. `tool` names the shell. */
export function checkCommand(line: string, rules: readonly GateRule[], tool?: string): GateVerdict {
  const fired = new Set<GateRule>();
  let command = line;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const relevant = rules.filter(
      (rule) => !fired.has(rule) && rule.match.every((word) => command.includes(word.replace(/^~/, ""))),
    );
    const corrected = relevant.length > 0 ? correct(command, relevant, fired, tool) : command;
    if (corrected === command) break;
    command = corrected;
  }
  const rule = [...fired].find(({ mode }) => mode === "deny") ?? [...fired][0];
  if (!rule || command === line) return { decision: "pass" };
  const reason = `Afterloop rule ${rule.id}: that form of the command fails in this project. Run this instead: ${command}`;
  return { decision: rule.mode, command, rule: rule.id, reason };
}

function correct(line: string, rules: GateRule[], fired: Set<GateRule>, tool: string | undefined): string {
  const edits: TextEdit[] = [];
  for (const segment of segmentsOf(line, tool)?.segments ?? []) {
    const hit = firstMatch(layersOf(segment.words), rules);
    if (!hit || !canCorrect(line, hit, tool)) continue;
    fired.add(hit.rule);
    edits.push(...textEdits(line, hit));
  }
  let text = "";
  let copied = 0;
  for (const { start, end, replacement } of edits.sort((a, b) => a.start - b.start)) {
    if (start < copied) continue;
    text += line.slice(copied, start) + replacement;
    copied = end;
  }
  return text + line.slice(copied);
}

interface Hit {
  rule: GateRule;
  /** Those that give way. */
  words: Word[];
  to: string[];
}

/** A rule for a wrapper comes before one for the command that it runs. */
function firstMatch(layers: Word[][], rules: GateRule[]): Hit | undefined {
  const texts = layers.map((words) => words.map(({ text }) => text));
  const [first] = rules
    .flatMap((rule) => {
      const found = matchIn(withHomesAsWritten(rule, texts[0] ?? []), texts);
      return found ? { rule, ...found } : [];
    })
    .sort((a, b) => a.layer - b.layer);
  if (!first) return undefined;
  const { from, until, to } = first.splice;
  return { rule: first.rule, words: (layers[first.layer] as Word[]).slice(from, until), to };
}

/** A rule is learned from the log, where a home folder is `~`. A live command may spell that folder out. */
function withHomesAsWritten(rule: GateRule, words: string[]): GateRule {
  const spell = (word: string): string =>
    (word.startsWith("~/") && words.find((live) => withoutHomes(live) === word)) || word;
  return { ...rule, match: rule.match.map(spell), to: rule.to.map(spell) };
}

/** Not if the words are escaped for an outer shell, or if this shell would read the fix as something else. */
function canCorrect(line: string, { rule, words }: Hit, tool: string | undefined): boolean {
  return (
    words.every(({ text, start, end }) => line.slice(start, end) === text) &&
    !(isPowerShell(tool) && rule.to.some((word) => POWERSHELL_SYNTAX.test(word)))
  );
}

interface TextEdit {
  start: number;
  end: number;
  replacement: string;
}

/** Word by word, so that a redirection between two of them stays. A dropped word takes the space before it. */
function textEdits(line: string, { words, to }: Hit): TextEdit[] {
  return words.map(({ start, end }, index) => {
    const replacement = index === 0 ? to.join(" ") : "";
    return { start: replacement === "" && line[start - 1] === " " ? start - 1 : start, end, replacement };
  });
}

/** Whatever a store or a server says, a rule holds only plain words. */
export function plainRules(rules: readonly GateRule[]): GateRule[] {
  return rules
    .filter(({ id, match, flag = "-", to }) => [id, ...match, flag, ...to].every(isPlain))
    .map(({ id, mode, match, flag, in_bundle, to }) => ({ id, mode, match, flag, in_bundle, to }));
}

/** The rules of a stored `rules` view. Whatever it says, they only deny. */
export function parseDenyRules(json: string): GateRule[] {
  const view = JSON.parse(json) as { schema_version: number; rules: GateRule[] };
  if (view.schema_version !== 1)
    throw new Error("the stored rules view is not of schema version 1; run `afterloop replay`");
  return plainRules(view.rules.map((rule) => ({ ...rule, mode: "deny" })));
}
