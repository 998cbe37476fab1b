/** What harnesses call the blocks that they add to a message. */
const INJECTED =
  /<((?:system|user|developer)[_-](?:reminder|instruction|message|prompt)s?|instructions|(?:environment|hook|session|project|additional)[_-](?:context|details)|context|(?:tool|function)[_-](?:result|output|response|use_error)s?|(?:local-command|bash|ide)[_-][a-z_-]{1,30}|[a-z-]{1,30}[_-](?:notification|plugins|aborted)|command-(?:name|message)|heartbeat|skill)(?:\s[^<>]{0,200})?>/gi;
/** The heading under which an instructions file is pasted. With no block after it, the file is all the rest. */
const PASTED_FILE =
  /^(?:# |Contents of )\S{0,300}?\b(?:AGENTS|CLAUDE|GEMINI)(?:\.local)?\.md(?: instructions\b| \(|:)[^\n]{0,300}\s{0,9}(\0)?/m;

/** A user's message without what a harness has put into it, in time linear in its length. */
export function requestIn(message: string): string {
  const text = message.includes("<") ? withBlocksMarked(message) : message;
  const pasted = text.includes(".md") ? PASTED_FILE.exec(text) : null;
  const own = pasted
    ? text.slice(0, pasted.index) + (pasted[1] ? text.slice(pasted.index + pasted[0].length) : "")
    : text;
  return own === message ? message : own.replaceAll("\0", " ").trim();
}

function withBlocksMarked(message: string): string {
  const unclosed = new Set<string>();
  let [kept, from] = ["", 0];
  for (const { 1: tag = "", index } of message.matchAll(INJECTED)) {
    if (index < from || unclosed.has(tag) || unclosed.size > 20) continue;
    const end = message.indexOf(`</${tag}>`, index);
    if (end === -1) unclosed.add(tag);
    else [kept, from] = [`${kept}${message.slice(from, index)}\0`, end + tag.length + 3];
  }
  return kept + message.slice(from);
}
