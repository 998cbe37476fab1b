// Stores what a released build writes, for test/stored.test.ts to open. Run it once for each release:
//   npx tsx test/stored/make.ts <that build's dist/afterloop.cjs> test/stored/<its commit>
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { examples } from "../support/examples.js";
import { PROJECT, repository, save, saveDataFolder, saveDeployment, work } from "./release.js";

const FAILURES = [
  ["python app.py", "bash: python: command not found", "python3 app.py"],
  ["npm build", 'Unknown command: "build"', "npm run build"],
  ["pytest tests", "bash: pytest: command not found", "uv run pytest tests"],
  ["rg total src", "bash: rg: command not found", "grep -r total src"],
];

function history() {
  const sessions = ["s1", "s2", "s3", "s4", "erased"].flatMap((session) =>
    FAILURES.flatMap(([command, error, fix]) => [
      { type: "tool.failed", session, tool: "Bash", command, error, exit_code: 127 },
      { type: "tool.succeeded", session, tool: "Bash", command: fix },
    ]),
  );
  const runs = ["r1", "r2", "r3"].flatMap((run) => [
    {
      type: "guardrail.skipped",
      run,
      stage: "autofix",
      reason: "guardrail_rejected",
      rules: ["protected_path"],
    },
    { type: "run.finished", run, outcome: "failed" },
  ]);
  const start = Date.now() - 3_600_000;
  return [...sessions, ...runs].map((event, index) => ({
    ...event,
    id: `e${index}`,
    time: start + 1000 * index,
  }));
}

/** Makes each kind of decision, and gives what the release then says. */
function fill({ ask, text }) {
  ask(["import", "-"], JSON.stringify(history()));
  const { mistakes } = ask(["mistakes"]);
  const idOf = (word) => mistakes.find(({ title }) => title.includes(word)).id;
  ask(["mistakes", "accept", idOf("python")]);
  ask(["mistakes", "accept", idOf("pytest"), "--text", "Run the tests with uv."]);
  ask(["mistakes", "accept", idOf("rg"), "--text", "Search with grep."]);
  ask(["mistakes", "retire", idOf("rg")]);
  ask([
    "rules",
    "approve",
    ask(["rules", "list"]).candidates.find(({ before }) => before === "npm build").id,
  ]);
  ask(["findings", "mute", "runs-failed", "--reason", "a known outage"]);
  ask(["erase", "--project", PROJECT, "--session", "erased", "--yes"]);
  const now = Date.now();
  const said = (...args) => ask([...args, "--now", String(now)]);
  return {
    now,
    key: text(["mistakes", "key"]).trim(),
    dump: text(["dump"]).trimEnd().split("\n").map(JSON.parse),
    mistakes: said("mistakes", "--all").mistakes.map(({ id, status }) => ({ id, status })),
    lessons: said("lessons", "--stage", "autofix").text,
    findings: said("findings").findings.map(({ key, status }) => ({ key, status })),
    rules: said("rules", "list").rules.map(({ id, before, after }) => ({ id, before, after })),
  };
}

const laptop = repository("laptop");
const said = fill(laptop);
// With Kafka away, a hook's events stay in the spool. Its background process then exits.
const away = repository("away", {
  AFTERLOOP_DATA: join(laptop.cwd, ".afterloop"),
  AFTERLOOP_KAFKA_BROKERS: "away.invalid:9092",
  AFTERLOOP_REGISTRY_URL: "http://away.invalid",
  AFTERLOOP_REDIS_URL: "redis://away.invalid",
});
const call = {
  session_id: "waiting",
  tool_name: "Bash",
  tool_use_id: "t1",
  tool_input: { command: "make docs" },
};
away.text(
  ["hook"],
  JSON.stringify({ ...call, hook_event_name: "PostToolUseFailure", error: "Exit code 2\nno rule" }),
);
const spool = join(laptop.cwd, ".afterloop/afterloop.db-spool");
while (readdirSync(spool).some((name) => name.endsWith(".claim"))) await sleep(1000);
saveDataFolder(laptop);
save("embedded", { said });
await saveDeployment(fill);

writeFileSync(
  join(work, "examples.jsonl"),
  examples(200)
    .map((one) => `${JSON.stringify(one)}\n`)
    .join(""),
);
laptop.ask(["tiers", "fit", join(work, "examples.jsonl"), "--out", join(work, "model.json")]);
writeFileSync(
  join(work, "fresh.jsonl"),
  examples(60, 20, 2)
    .map((one) => `${JSON.stringify(one)}\n`)
    .join(""),
);
const { apgr } = laptop.ask([
  "tiers",
  "eval",
  join(work, "fresh.jsonl"),
  "--model",
  join(work, "model.json"),
]);
save("routing", { apgr, model: readFileSync(join(work, "model.json"), "utf8") });
