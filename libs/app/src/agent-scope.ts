// What a token with the scope `agent` may read. It is an allow-list, so a new operation is closed to it.
import type { Operation } from "@afterloop/descriptors";
import type { Caller, Scope } from "./access.js";

type Named = Pick<Operation, "name" | "scope" | "forAgents">;

/** Beside the operations `forAgents`: what hooks, the SDK, `import` and `status` ask a server. */
const CLIENT_READS = ["briefing", "calls.known", "settings", "status"];

/** The sections of the settings that a client applies itself. */
const CLIENT_SECTIONS = ["lessons", "tiers"];

/** The answers that hold more than an agent needs, each with what is left of it. */
const TRIMMED: Record<string, (answer: never) => object> = {
  // A fact's sources name work items and pull requests, and quote their findings.
  knowledge: ({ facts }: { facts: object[] }) => ({
    facts: facts.map((fact) => ({ ...fact, sources: [], edges: [] })),
  }),
  // A section that is left out would be taken for its defaults.
  settings: ({ settings }: { settings: object }) => ({
    settings: Object.fromEntries(
      Object.entries(settings).map(([name, section]) => [
        name,
        CLIENT_SECTIONS.includes(name) ? section : "withheld",
      ]),
    ),
  }),
};

export function isOpenToAgents({ name, scope, forAgents }: Named): boolean {
  return scope === "read" && (forAgents === true || CLIENT_READS.includes(name));
}

function readsAsAgent({ scopes }: Caller): boolean {
  return scopes.includes("agent") && !scopes.includes("read");
}

/** The scope that this caller must have for the operation. */
export function scopeNeeded(caller: Caller, operation: Named): Scope {
  return readsAsAgent(caller) && isOpenToAgents(operation) ? "agent" : operation.scope;
}

/** As much of the operation's answer as this caller may see. */
export function trimAnswer(caller: Caller, { name }: Named, answer: unknown): unknown {
  return readsAsAgent(caller) && Object.hasOwn(TRIMMED, name) ? TRIMMED[name]?.(answer as never) : answer;
}
