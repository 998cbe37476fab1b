// Edits that add to a JSON text and can be taken back byte for byte. A formatter would touch their neighbours.
import type { Node } from "jsonc-parser";

const endOf = ({ offset, length }: Node): number => offset + length;

function depthOf(node: Node | undefined): number {
  return node ? depthOf(node.parent) + Number(node.type !== "property") : 0;
}

/**
 * Adds a last member to an array or, with a name, to an object. In an empty one it stands right after the
 * bracket, which tells `withoutMember` that the brackets were there before.
 */
export function withMember(text: string, container: Node, value: unknown, name?: string): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const last = container.children?.at(-1);
  const lineStart =
    (text.includes("\r\n") ? "\r\n" : "\n") + indent.repeat(depthOf(container) - (last ? 0 : 1));
  const json = JSON.stringify(value, null, indent).replaceAll("\n", lineStart);
  const member = name === undefined ? json : `${JSON.stringify(name)}: ${json}`;
  const at = last ? endOf(last) : container.offset + 1;
  return text.slice(0, at) + (last ? `,${lineStart}` : "") + member + text.slice(at);
}

/** Takes a value out, and with it each container that was made for it. Undefined if that is the whole document. */
export function withoutMember(text: string, value: Node): string | undefined {
  const member = value.parent?.type === "property" ? value.parent : value;
  const container = member.parent;
  if (!container?.children) return undefined;
  const index = container.children.indexOf(member);
  const [before, after] = [container.children[index - 1], container.children[index + 1]];
  const [head, tail] = [text.slice(0, member.offset), text.slice(endOf(member))];
  if (before) return text.slice(0, endOf(before)) + commentsIn(head.slice(endOf(before))) + tail;
  if (after) return head + commentsIn(text.slice(endOf(member), after.offset)) + text.slice(after.offset);
  const wasEmpty = member.offset === container.offset + 1;
  const around = head.slice(container.offset) + text.slice(endOf(member), endOf(container));
  return wasEmpty || commentsIn(around) ? head + tail : withoutMember(text, container);
}

/** What must stay of the text between two members: nothing, or if it has comments, all but its comma. */
function commentsIn(gap: string): string {
  return gap.includes("/") ? gap.replace(/(\/\/.*|\/\*[\s\S]*?\*\/)|,/g, "$1") : "";
}
