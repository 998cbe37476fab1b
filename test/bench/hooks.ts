import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { BUSIEST } from "./mix.js";
import { afterloop, BINARY, race, row, short, timed } from "./support.js";

/** An agent's model thinks between two hooks, which lets the background process finish its work. */
const PAUSE_MS = 400;

const shell = (hook_event_name, command, more) => ({
  ...{ hook_event_name, session_id: "bench", tool_name: "Bash", tool_input: { command } },
  ...{ tool_use_id: randomUUID(), ...more },
});
const MISSING = "Exit code 1\ncat: x: No such file or directory";

/** Each has its target, its input, and what its answer must hold. */
const CASES = {
  "Gate, a pass": [1.5, () => shell("PreToolUse", "cd src && git status --short | tail"), /^$/],
  "Gate, a denial": [1.5, () => shell("PreToolUse", "cd src && old99 test | tail"), /deny/],
  "Recording a success": [
    1.6,
    () =>
      shell("PostToolUse", "npm test 2>&1 | tail", { tool_response: { stdout: "12 passed\n".repeat(10) } }),
    /^$/,
  ],
  "Recording a failure": [1.6, () => shell("PostToolUseFailure", "cat x", { error: MISSING }), /^$/],
  "A session's start": [
    2,
    () => ({ hook_event_name: "SessionStart", session_id: randomUUID() }),
    /guess paths/,
  ],
};

export async function hooks({ large }) {
  for (const backend of ["embedded", "streaming"]) {
    const env = { ...(await large[backend]()), AFTERLOOP_PROJECT: BUSIEST };
    const rules = Array.from({ length: 100 }, (_, number) => ({
      ...{ type: "rule.added", rule: `r${number}`, by: "bench", shape: "token-replace" },
      ...{ before: "-", after: "-", match: [`old${number}`], to: [`new${number}`] },
    }));
    const failures = Array(30).fill({ type: "tool.failed", session: "s", tool: "Bash", error: MISSING });
    await afterloop(env, "emit", JSON.stringify([...rules, ...failures]));
    await afterloop(env, "replay");

    const paused = (measure) => () => sleep(PAUSE_MS).then(measure);
    const contestants = Object.entries(CASES).map(([name, [, input, answer]]) => [
      name,
      paused(async () => {
        const result = await timed(process.execPath, [BINARY, "hook"], env, JSON.stringify(input()));
        if (!answer.test(result.stdout)) throw new Error(`${name} gave ${result.stdout || "nothing"}`);
        return result;
      }),
    ]);
    const { bare, ...results } = await race(41, {
      bare: paused(() => timed(process.execPath, ["-e", "0"], env)),
      ...Object.fromEntries(contestants),
    });
    for (const [name, { seconds }] of Object.entries(results)) {
      const detail = `${short(1000 * seconds)} ms against ${short(1000 * bare.seconds)} ms`;
      row(`${name}, to node -e 0 (${backend})`, `≤ ${CASES[name][0]}`, seconds / bare.seconds, detail);
    }
  }
}
