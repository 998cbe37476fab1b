import { type GateSettings, gateSettings } from "@afterloop/config";
import { messageOf } from "@afterloop/events";
import type { HookInput } from "@afterloop/importers";
import { checkCommand, type GateRule, readRewrites } from "@afterloop/redirects";
import { Snapshot } from "../snapshot/file.js";
import type { HookAnswer, HookFlags } from "./hook.js";
import { spool } from "./spool.js";

export type LoadStore = () => Promise<typeof import("./stored-rules.js")>;

export async function gate(input: HookInput, flags: HookFlags, loadStore: LoadStore): Promise<HookAnswer> {
  const command = input.tool_input?.command;
  if (!/^(Bash|PowerShell)$/.test(String(input.tool_name)) || typeof command !== "string") return undefined;
  const settings = gateSettings({ flags, cwd: input.cwd });
  // A server's rules hold its own rewrites.
  const rewrites = readRewrites(settings.url ? [] : settings.rewrite);
  for (const problem of [...settings.warnings, ...rewrites.problems]) process.stderr.write(`${problem}\n`);
  const verdict = checkCommand(command, [...rewrites.rules, ...(await storedRules(settings, loadStore))]);
  if (verdict.decision === "pass") return undefined;

  // Codex applies a rewrite only with a permission that the user might have refused.
  const mode = input.turn_id === undefined ? verdict.decision : "deny";
  try {
    const firing = { type: "gate.fired", session: input.session_id ?? "unknown", rule: verdict.rule, mode };
    // It is only a count, for which the agent should not wait on the disk.
    spool(settings, [{ ...firing, project: settings.project, time: Date.now() }], { flush: false });
  } catch (error) {
    warn("journal", error);
  }
  return mode === "rewrite"
    ? { updatedInput: { ...input.tool_input, command: verdict.command } }
    : { permissionDecision: "deny", permissionDecisionReason: verdict.reason };
}

async function storedRules(settings: GateSettings, loadStore: LoadStore): Promise<GateRule[]> {
  const snapshot = new Snapshot(settings, settings.project);
  const held = snapshot.read();
  if (held?.trusted) return held.rules;
  try {
    return snapshot.origin() === undefined ? [] : await (await loadStore()).storedRules(settings);
  } catch (error) {
    warn("rules", error);
    return held?.rules ?? [];
  }
}

function warn(feature: string, error: unknown): void {
  process.stderr.write(`${feature}.unavailable: ${messageOf(error)}\n`);
}
