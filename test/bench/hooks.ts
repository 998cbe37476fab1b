import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loadSettings, openLocalApp } from "@afterloop/app";
import { acceptMistake, getMistakes } from "@afterloop/mistakes";
import { afterloop, BINARY, race, row, short, timed } from "./support.js";

/** An agent's model thinks between two hooks, which lets the background process finish its work. */
const PAUSE_MS = 400;

const shell = (hook_event_name, command, more) => ({
  ...{ hook_event_name, session_id: "bench", tool_name: "Bash", tool_input: { command } },
  ...{ tool_use_id: randomUUID(), ...more },
});
const MISSING = "Exit code 1\ncat: x: No such file or directory";
const notFound = (number) => `Exit code 127\nbash: tool${number}: command not found`;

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
  "Advice after a failure, of 100 accepted": [
    2,
    () => shell("PostToolUseFailure", "tool99 a.py", { error: notFound(99), session_id: randomUUID() }),
    /Do not call `tool99`/,
  ],
  "A session's start": [
    2,
    () => ({ hook_event_name: "SessionStart", session_id: randomUUID() }),
    /Do not call/,
  ],
  // `--now` makes it ask the store.
  "A session's start with no snapshot": [
    2,
    () => ({ hook_event_name: "SessionStart", session_id: randomUUID() }),
    /Do not call/,
    ["--now", new Date().toISOString()],
  ],
};

export async function hooks({ large }) {
  for (const backend of ["embedded", "streaming"]) {
    const data = await large[backend]();
    const env = {
      ...data,
      AFTERLOOP_PROJECT: "bench/hooks",
      AFTERLOOP_SIGNING_KEY: join(data.AFTERLOOP_DATA, "key.pem"),
    };
    const rules = Array.from({ length: 100 }, (_, number) => ({
      ...{ type: "rule.added", rule: `r${number}`, by: "bench", shape: "token-replace" },
      ...{ before: "-", after: "-", match: [`old${number}`], to: [`new${number}`] },
    }));
    const failures = Array.from({ length: 200 }, (_, number) => ({
      ...{ type: "tool.failed", session: `s${number}`, tool: "Bash" },
      ...{ command: `tool${number % 100} a.py`, error: notFound(number % 100) },
    }));
    await afterloop(env, "emit", JSON.stringify([...rules, ...failures]));
    await afterloop(env, "replay");
    const app = await openLocalApp(loadSettings({ env, cwd: env.AFTERLOOP_DATA }));
    for (const { id } of (await app.call(getMistakes, {})).mistakes) await app.call(acceptMistake, { id });
    await app.catchUp();
    await app.close();

    const paused = (measure) => () => sleep(PAUSE_MS).then(measure);
    const contestants = Object.entries(CASES).map(([name, [, input, answer, flags = []]]) => [
      name,
      paused(async () => {
        const result = await timed(
          process.execPath,
          [BINARY, "hook", ...flags],
          env,
          JSON.stringify(input()),
        );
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
