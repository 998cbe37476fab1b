import { layersOf, segmentsOf, type Word } from "@afterloop/shell";
import { isPlain, type Pattern, type Splice, spliceFor } from "./pattern.js";

/** A corrected line is checked again, since it may hold a second mistake. */
const MAX_PASSES = 4;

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

/** What cannot be parsed passes. Of the rules that match one command, the first applies. */
export function checkCommand(line: string, rules: readonly GateRule[]): GateVerdict {
  const fired = new Set<GateRule>();
  let command = line;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const relevant = rules.filter(
      (rule) => !fired.has(rule) && rule.match.every((word) => command.includes(word)),
    );
    const corrected = relevant.length > 0 ? correct(command, relevant, fired) : command;
    if (corrected === command) break;
    command = corrected;
  }
  const rule = [...fired].find(({ mode }) => mode === "deny") ?? [...fired][0];
  if (!rule || command === line) return { decision: "pass" };
  const reason = `Afterloop rule ${rule.id}: that form of the command fails in this project. Run this instead: ${command}`;
  return { decision: rule.mode, command, rule: rule.id, reason };
}

function correct(line: string, rules: GateRule[], fired: Set<GateRule>): string {
  const edits: TextEdit[] = [];
  for (const segment of segmentsOf(line)?.segments ?? []) {
    const hit = firstMatch(layersOf(segment.words), rules);
    if (!hit) continue;
    fired.add(hit.rule);
    edits.push(...textEdits(line, hit.words, hit.splice));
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

function firstMatch(
  layers: Word[][],
  rules: GateRule[],
): { rule: GateRule; words: Word[]; splice: Splice } | undefined {
  for (const words of layers) {
    const texts = words.map(({ text }) => text);
    for (const rule of rules) {
      const splice = spliceFor(rule, texts);
      if (splice) return { rule, words, splice };
    }
  }
  return undefined;
}

interface TextEdit {
  start: number;
  end: number;
  replacement: string;
}

/** Word by word, so that a redirection between two of them stays. A dropped word takes the space before it. */
function textEdits(line: string, words: Word[], { from, until, to }: Splice): TextEdit[] {
  return words.slice(from, until).map(({ start, end }, index) => {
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
