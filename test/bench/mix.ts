import { DAY_MS, parseLive } from "@afterloop/events";
import { publish } from "@afterloop/projection";
import { seeded } from "../support/random.js";

export const PROJECTS = 1000;
export const BUSIEST = "org/repo-0";

const RULES = ["protected_path", "unshown_file", "mass_deletion", "test_count_drop", "module_system"];
const AXES = ["robustness", "types", "issue_fit", "side_effects"];
const COMMANDS = [
  (n) => `rg -n "symbol${n}" src test`,
  (n) => `sed -n '1,${n}p' src/module${n % 40}.ts`,
  () => "git status --short",
  () => "git diff --stat | tail -20",
  (n) => `cd packages/p${n % 9} && npm test 2>&1`,
  () => "npm run lint",
];

function* workItem(id, random, pick) {
  const item = `pr-${id}`;
  yield { type: "item.claimed", item, title: `Fix issue ${id} in the checkout`, repo: "org/repo" };
  const rounds = random() < 0.35 ? ["generation", "review", "autofix", "review"] : ["generation", "review"];
  for (const [index, stage] of rounds.entries()) {
    const run = `${id}-${index}`;
    const isLast = index === rounds.length - 1;
    if (stage !== "review")
      yield {
        type: "lessons.loaded",
        run,
        item,
        stage,
        ids: ["axis:types"],
        held_out: ["rule:protected_path"],
      };
    yield {
      type: "llm.called",
      run,
      stage,
      provider: "primary",
      model: "large",
      input_tokens: 3000 + Math.floor(random() * 3000),
      output_tokens: 400,
    };
    if (stage === "review")
      yield {
        type: "review.verdict",
        run,
        item,
        verdict: isLast ? "approve" : "request_changes",
        head_sha: `c0ffee${run}`,
      };
    if (stage === "review" && !isLast)
      yield { type: "review.signal", run, item, axes: [pick(AXES), pick(AXES)] };
    if (stage === "autofix") yield { type: "item.fix_attempted", item };
    if (stage !== "review" && random() < 0.5)
      yield {
        type: "guardrail.skipped",
        run,
        item,
        stage,
        reason: "guardrail_rejected",
        rules: [pick(RULES)],
      };
    yield {
      type: "stage.finished",
      run,
      item,
      stage,
      outcome: "success",
      duration_ms: 5000 + Math.floor(random() * 4000),
    };
    yield {
      type: "run.finished",
      run,
      item,
      workflow: stage,
      outcome: random() < 0.02 ? "failed" : "success",
    };
  }
  yield { type: "item.pr_closed", item, pr: id, merged: true, rework_commits: rounds.length / 2 - 1 };
  yield { type: "item.closed", item };
}

function* agentSession(id, random, pick) {
  const [session, tool] = [`session-${id}`, "Bash"];
  yield { type: "session.started", session, lessons: ["tool:missing_path"], held_out: [] };
  for (let call = 0; call < 20; call++) {
    const [dice, command] = [random(), pick(COMMANDS)(Math.floor(random() * 500))];
    if (dice < 0.06)
      yield {
        type: "tool.failed",
        session,
        tool,
        command,
        exit_code: 2,
        error: "rg: test: No such file or directory (os error 2)",
      };
    else if (dice < 0.07)
      yield* [
        {
          type: "tool.failed",
          session,
          tool,
          command: "npm build",
          exit_code: 1,
          error: 'Unknown command: "build"',
        },
        { type: "tool.succeeded", session, tool, command: "npm run build" },
      ];
    else
      yield dice < 0.5
        ? { type: "tool.succeeded", session, tool, command }
        : { type: "tool.succeeded", session, tool: pick(["Read", "Edit", "Grep"]) };
    if (call % 3 === 0)
      yield {
        type: "turn.routed",
        session,
        turn: call,
        tier: pick(["low", "balanced"]),
        intrinsic_tier: "low",
        rule: "score-band",
      };
  }
  yield { type: "session.ended", session };
}

/** Work items and agent sessions until now, a fifth of them in one project. One event in a hundred is sent twice. */
export function* mix(count, { days = 60, projects = PROJECTS } = {}) {
  const random = seeded(8);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const now = Date.now();
  for (let made = 0, id = 0; made < count; id++) {
    const project = random() < 0.2 ? BUSIEST : `org/repo-${1 + Math.floor(random() * (projects - 1))}`;
    for (const input of random() < 0.72 ? workItem(id, random, pick) : agentSession(id, random, pick)) {
      const event = parseLive(
        { ...input, time: Math.round(now - days * DAY_MS * (1 - made++ / count)) },
        { project, now },
      );
      yield event;
      if (random() < 0.01) yield event;
    }
  }
}

export async function load(log, events) {
  let batch = [];
  for (const event of events) {
    if (batch.push(event) < 5000) continue;
    await publish(log, batch);
    batch = [];
  }
  await publish(log, batch);
}
