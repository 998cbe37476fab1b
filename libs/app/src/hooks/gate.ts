import type { Answer } from "@afterloop/importers";
import { checkCommand, type GateRule, readRewrites } from "@afterloop/redirects";
import { Snapshot } from "../snapshot/file.js";
import { type Hook, warn } from "./hook.js";
import { journal } from "./record.js";

export async function gate(hook: Hook, tool: string, command: string): Promise<Answer | undefined> {
  const { settings, session } = hook;
  // A server's rules hold its own rewrites.
  const rewrites = readRewrites(settings.url ? [] : settings.rewrite);
  for (const problem of [settings.problem ?? [], rewrites.problems].flat())
    process.stderr.write(`${problem}\n`);
  const verdict = checkCommand(command, [...rewrites.rules, ...(await storedRules(hook))], tool);
  if (verdict.decision === "pass") return undefined;
  const mode = hook.harness.cannotRewrite ? "deny" : verdict.decision;
  journal(hook, { type: "gate.fired", session, rule: verdict.rule, mode });
  return mode === "rewrite" ? { rewrite: verdict.command } : { deny: verdict.reason };
}

async function storedRules({ settings, beyond }: Hook): Promise<GateRule[]> {
  const snapshot = new Snapshot(settings, settings.project);
  const held = snapshot.read();
  if (held?.trusted) return held.rules;
  try {
    return snapshot.origin() === undefined ? [] : await (await beyond.store()).storedRules(settings);
  } catch (error) {
    warn("rules", error);
    return held?.rules ?? [];
  }
}
