import { type Command, type ParsedScript, parse, type Redirection, type SyntaxNode } from "unbash";
import { layersOf } from "./wrappers.js";

/** Raise it when the same line would give other segments or layers: projections that read commands are then rebuilt. */
export const SHELL_VERSION = 1;

const MAX_LENGTH = 100_000;
/** The parser searches the rest of the text for the partner of each one. */
const MAX_PARENTHESES = 500;
const MAX_SHELL_DEPTH = 4;

/** Agents repeat their commands, and a fold reads each several times. Results are shared, so never change one. */
const remembered = new Map<string, CommandLine | undefined>();
const MAX_REMEMBERED = 4000;
const MAX_REMEMBERED_LENGTH = 500;

export interface Word {
  /** As written, with any quotes, so that quoted text never equals a plain word. */
  text: string;
  /** Where it is in the whole command line. */
  start: number;
  end: number;
}

/** One simple command, without its variable prefixes and redirections. */
export interface Segment {
  words: Word[];
  /** Whether the whole line succeeding proves that this command did. */
  proven: boolean;
  /** Whether it reads from a pipe. */
  piped: boolean;
}

export interface CommandLine {
  segments: Segment[];
  /** Whether any output is redirected to a file. */
  writesFile: boolean;
}

/** Maps a position in the text being parsed to one in the whole line. */
type Locate = (position: number) => number;

interface Context {
  line: CommandLine;
  locate: Locate;
  depth: number;
  proven: boolean;
  piped: boolean;
}

/** Every command that the line would run, in lists, loops, substitutions and `bash -c`. Undefined if it cannot be parsed. */
export function segmentsOf(text: string): CommandLine | undefined {
  if (text.length > MAX_REMEMBERED_LENGTH) return read(text);
  if (!remembered.has(text)) {
    if (remembered.size === MAX_REMEMBERED) remembered.clear();
    remembered.set(text, read(text));
  }
  return remembered.get(text);
}

function read(text: string): CommandLine | undefined {
  if (text.length > MAX_LENGTH || text.split("(", MAX_PARENTHESES + 2).length > MAX_PARENTHESES + 1)
    return undefined;
  const line = { segments: [], writesFile: false };
  try {
    visit(parse(text), { line, locate: (position) => position, depth: 0, proven: true, piped: false });
    return line;
  } catch {
    return undefined;
  }
}

function visit(node: SyntaxNode, context: Context): void {
  const unproven = { ...context, proven: false, piped: false };
  const lastDecides = (nodes: readonly SyntaxNode[], last: Context, isPipe: boolean): void => {
    for (const [index, one] of nodes.entries()) {
      visit(one, { ...(index === nodes.length - 1 ? last : unproven), piped: isPipe && index > 0 });
    }
  };
  switch (node.type) {
    case "Script":
      // With `source`, positions are in the decoded text of escaped backticks.
      if ((node as ParsedScript).errors?.length || node.source !== undefined) throw new SyntaxError();
      lastDecides(node.commands, context, false);
      break;
    case "CompoundList":
      lastDecides(node.commands, context, false);
      break;
    case "Pipeline":
      lastDecides(
        node.commands,
        node.prefixes.some(({ type }) => type === "Negation") ? unproven : context,
        true,
      );
      break;
    case "AndOr": {
      const lastOr = node.operators.lastIndexOf("||");
      for (const [index, one] of node.commands.entries())
        visit(one, lastOr === -1 || index > lastOr + 1 ? context : unproven);
      break;
    }
    case "Statement":
      visit(node.command, node.background ? unproven : context);
      break;
    case "Subshell":
    case "BraceGroup":
      visit(node.body, context);
      break;
    case "Redirected":
      visit(node.command, context);
      for (const redirect of node.redirects) visit(redirect, unproven);
      break;
    case "Command":
      visitCommand(node, context);
      for (const part of [...node.prefix, ...(node.name ? [node.name] : []), ...node.suffix]) {
        if (part.type !== "Word" || /[$`(]/.test(part.text)) visit(part, unproven);
      }
      break;
    case "HereDoc":
      break;
    default:
      if (node.type === "Redirect" && writesFile(node)) context.line.writesFile = true;
      for (const child of childrenOf(node)) visit(child, unproven);
  }
}

/** Some nodes parse their children on demand, and list them only in their JSON form. */
function childrenOf(node: SyntaxNode & { toJSON?(): object }): SyntaxNode[] {
  const children: unknown[] = Object.values(node.toJSON?.() ?? node);
  return children
    .flat()
    .filter((child): child is SyntaxNode => typeof child === "object" && child !== null && "type" in child);
}

function writesFile({ operator, target }: Extract<Redirection, { type: "Redirect" }>): boolean {
  const path = target?.value ?? "";
  return (
    operator.includes(">") &&
    !/^\/dev\/(null|std(out|err))$/.test(path) &&
    !(operator === ">&" && /^(\d+|-)$/.test(path))
  );
}

function visitCommand({ name, args }: Command, context: Context): void {
  if (!name) return;
  const { line, locate, proven, piped, depth } = context;
  const [shell, ...rest] = layersOf([name, ...args]).at(-1) ?? [];
  const script = /^(\S*\/)?(ba|z|da)?sh$/.test(shell?.text ?? "")
    ? rest[rest.findIndex(({ text }) => /^-[a-z]*c[a-z]*$/.test(text)) + 1 || -1]
    : undefined;
  if (script?.type === "Word" && depth < MAX_SHELL_DEPTH) {
    const inner = positionsWithin(script.text, script.value);
    const locateInner: Locate = (position) => locate(script.pos + (inner[position] as number));
    visit(parse(script.value), { ...context, depth: depth + 1, locate: locateInner });
  } else {
    const words = [name, ...args].map(({ text, pos, end }) => ({
      text,
      start: locate(pos),
      end: locate(end - 1) + 1,
    }));
    line.segments.push({ words, proven, piped });
  }
}

/** Where each character of a word's value is in its text, which also holds quotes and escapes. */
function positionsWithin(text: string, value: string): number[] {
  const positions: number[] = [];
  for (let at = 0; at < text.length && positions.length < value.length; at++) {
    if (text[at] === value[positions.length]) positions.push(at);
  }
  if (positions.length < value.length) throw new SyntaxError();
  return positions;
}
