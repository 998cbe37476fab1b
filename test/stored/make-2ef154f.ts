// Stores what commit 2ef154f writes, for test/stored-2ef154f.test.ts to open. It lacks most commands that make.ts runs.
//   npx tsx test/stored/make-2ef154f.ts <that build's dist/afterloop.cjs> test/stored/2ef154f
import { join } from "node:path";
import kafkajs from "kafkajs";
import Sqlite from "libsql";
import { QUESTIONS } from "../support/released.js";
import { PROJECT, repository, save, saveDataFolder, saveDeployment } from "./release.js";
import { kafkaOf } from "./streaming.js";

const rejection = (run, id) => ({
  type: "guardrail.skipped",
  run,
  id,
  stage: "autofix",
  reason: "guardrail_rejected",
  rules: ["protected_path"],
});

const failedRun = (run, item = "i1", stage = "autofix") => [
  { type: "lessons.loaded", run, stage, ids: [] },
  { type: "llm.waited", run, status: 429, wait_ms: 500 },
  { type: "llm.called", run, stage, provider: "acme", model: "small", input_tokens: 900, cost_usd: 0.25 },
  { type: "review.signal", run, axes: ["types"] },
  { type: "review.verdict", run, item, verdict: "request_changes", head_sha: run },
  rejection(run, `rejected-${run}`),
  { type: "escalation.raised", run, item, stage, reason: "attempts_exhausted" },
  { type: "stage.finished", run, stage, outcome: "failed", duration_ms: 1500 },
  { type: "run.finished", run, outcome: "failed", id: `finished-${run}` },
];

const ITEM = [
  { type: "item.claimed", title: "Add a basket", actor: "ada" },
  { type: "item.plan_approved", revisions: 1 },
  { type: "advisor.decided", mode: "rank", outcome: "delivered" },
  { type: "item.pr_opened", pr: "7" },
  ...["kicked", "drift_paused", "rolled_back"].map((step) => ({ type: `item.${step}` })),
  ...[1, 2, 3].flatMap(() => [{ type: "item.ci_failed" }, { type: "item.fix_attempted" }]),
  { type: "item.pr_closed", pr: "7", merged: true, rework_commits: 2 },
  { type: "item.closed" },
  {
    type: "retro.analyzed",
    model: "small",
    findings: "digest",
    root_cause_hypothesis: "The type checker was not run.",
    process_improvement: "Run it first.",
    generalizable: true,
    generalizable_lesson: "Run the type checker before opening a pull request, since CI rejects type errors.",
  },
].map((event) => ({ ...event, item: "i1" }));

const sessionEvents = (session) =>
  [
    { type: "session.started", lessons: [] },
    ...[
      ["npm build", 'Unknown command: "build"', "npm run build"],
      ["python app.py", "bash: python: command not found", "python3 app.py"],
      ["pip install flask", "bash: pip: command not found", "pip3 install flask"],
    ].flatMap(([command, error, fix]) => [
      { type: "tool.failed", tool: "Bash", command, error, exit_code: 127 },
      { type: "tool.succeeded", tool: "Bash", command: fix },
    ]),
    { type: "session.ended" },
  ].map((event) => ({ ...event, session }));

const TURNS = [
  { type: "context.cleared" },
  { type: "turn.routed", turn: "t1", tier: "low", intrinsic_tier: "low", rule: "score-band" },
  { type: "turn.escalated", turn: "t1", tier: "balanced", reason: "side-effect" },
  { type: "subagent.started", subagent: "a1" },
  { type: "subagent.finished", subagent: "a1" },
].map((event) => ({ ...event, session: "s1" }));

/** Every type of event but the rules' decisions and the gate's, which `fill` adds. */
function history() {
  const start = Date.now() - 600_000;
  return [
    ...["r1", "r2", "r3"].flatMap((run) => failedRun(run)),
    // A repeated id is ignored only by the projections that read the first event with that id.
    rejection("r4", "rejected-r1"),
    rejection("r5", "finished-r1"),
    ...ITEM,
    ...["s1", "s2", "s3", "s4"].flatMap(sessionEvents),
    ...TURNS,
  ].map((event, index) => ({
    ...event,
    project: PROJECT,
    id: event.id ?? `e${index}`,
    time: start + 1000 * index,
  }));
}

async function appendUnreadableRecord({ cwd, env }) {
  if (!env.AFTERLOOP_KAFKA_BROKERS) {
    const database = new Sqlite(join(cwd, ".afterloop/afterloop.db"));
    database.exec(`INSERT INTO log SELECT topic, max(position) + 1, '${PROJECT}', x'626164', ${Date.now()}
                   FROM log WHERE topic = 'pipeline'`);
    return void database.close();
  }
  const producer = kafkaOf(env).producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  await producer.send({ topic: "afterloop.pipeline", messages: [{ key: PROJECT, value: "bad" }] });
  await producer.disconnect();
}

/** The gate leaves its denial in the spool, until the next command. */
function askGate({ text }, session_id) {
  const call = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "npm build" } };
  text(["hook"], JSON.stringify({ ...call, session_id }));
}

/** Makes each kind of decision, and gives what the release then says. */
async function fill(release) {
  const { ask, text } = release;
  ask(
    ["import", "-"],
    history()
      .map((event) => JSON.stringify(event))
      .join("\n"),
  );
  await appendUnreadableRecord(release);
  const { candidates } = ask(["rules", "list"]);
  const idOf = (word) => candidates.find(({ before }) => before.startsWith(word)).id;
  for (const [decision, word] of [
    ["approve", "npm"],
    ["approve", "pip"],
    ["revoke", "pip"],
    ["reject", "python"],
  ])
    ask(["rules", decision, idOf(word)]);
  ask(["rules", "add", "yarn test", "npm test"]);
  askGate(release, "s5");
  ask(["rules", "list"]);
  // Listing folds every projection up to the end of the log.
  const letters = ask(["dead-letters"]).dead_letters;
  const now = Date.now();
  const answers = Object.entries(QUESTIONS).map(([name, args]) => [
    name,
    text([...args, "--json", "--now", String(now)]),
  ]);
  return { now, letters, answers: Object.fromEntries(answers), dump: text(["dump"]) };
}

const laptop = repository("laptop");
save("embedded", { said: await fill(laptop) });
askGate(laptop, "waiting");
saveDataFolder(laptop);
await saveDeployment(fill);
