import { type GateSettings, gateSettings } from "@afterloop/config";
import { messageOf } from "@afterloop/events";
import { withDeadline } from "@afterloop/projection";
import { checkCommand, type GateRule, parseDenyRules, RULES_VIEW, rewriteRules } from "@afterloop/redirects";
import { spool } from "../spool.js";
import type { HookAnswer, HookFlags, HookInput } from "./input.js";

/** A connection takes about three round trips before the read's one. */
const ROUND_TRIPS = 4;

export async function gate(input: HookInput, flags: HookFlags): Promise<HookAnswer> {
  const command = input.tool_input?.command;
  if (input.tool_name !== "Bash" || typeof command !== "string") return undefined;
  const settings = gateSettings({ flags, cwd: input.cwd });
  const verdict = checkCommand(command, [...rewriteRules(settings.rewrite), ...(await denyRules(settings))]);
  if (verdict.decision === "pass") return undefined;

  // Codex applies a rewrite only with a permission that the user might have refused.
  const mode = input.turn_id === undefined ? verdict.decision : "deny";
  try {
    const firing = { type: "gate.fired", session: input.session_id ?? "unknown", rule: verdict.rule, mode };
    spool(settings.data, [{ ...firing, project: settings.project, time: Date.now() }]);
  } catch (error) {
    warn("journal", error);
  }
  return mode === "rewrite"
    ? { updatedInput: { ...input.tool_input, command: verdict.command } }
    : { permissionDecision: "deny", permissionDecisionReason: verdict.reason };
}

async function denyRules(settings: GateSettings): Promise<GateRule[]> {
  try {
    const { openStore } = await (settings.redis ? import("./redis.js") : import("./sqlite.js"));
    const deadline = ROUND_TRIPS * settings.readDeadlineMs;
    const json = await withDeadline(
      Promise.resolve(openStore(settings)?.view(settings.project, RULES_VIEW)),
      deadline,
      () => {
        throw new Error(`no answer within ${deadline} ms`);
      },
    );
    return json === undefined ? [] : parseDenyRules(json);
  } catch (error) {
    warn("rules", error);
    return [];
  }
}

function warn(feature: string, error: unknown): void {
  process.stderr.write(`${feature}.unavailable: ${messageOf(error)}\n`);
}
