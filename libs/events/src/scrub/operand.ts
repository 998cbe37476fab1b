// A program's name counts wherever it stands, since anything may wrap a command. This is the one exception.
import { matchAt, pattern } from "./spans.js";

const COMMAND_START = String.raw`(?:^|[\n;&|("'\x60]) {0,9}(?:(?:sudo|time|npx|(?:uv|poetry) run|python3? -m) ){0,2}`;
/** These take paths and names, and run none of them. */
const RUNS_NO_OPERAND =
  "find|ls|du|cp|mv|mkdir|pytest|jest|vitest|tsc|cargo (?:test|nextest run|bench|build|check|clippy)|go (?:test|build|vet)";
const PLAIN = String.raw`[\w./:=~*[\]-]`;
const IN_OPERAND = pattern(
  "y",
)`(?<=${COMMAND_START}(?:${RUNS_NO_OPERAND})(?: (?!-exec|-ok|-- )${PLAIN}{1,100}){0,8} ${PLAIN}{0,100})`;

/** Whether the name at `index` is only a path or a filter, as in `find /var/lib/mysql -print`. The flags after it are another program's. */
export function isOperand(text: string, index: number): boolean {
  return matchAt(IN_OPERAND, text, index) !== null;
}
