import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { catalogue } from "@afterloop/events";
import kafkajs from "kafkajs";
import Sqlite from "libsql";
import { describe, expect, it } from "vitest";
import {
  BACKENDS,
  BINARY,
  deployment,
  emit,
  json,
  lessonCounts,
  need,
  PROJECT,
  realData,
  redisOf,
  rejection,
  serve,
  start,
  temporaryFolder,
} from "./support/harness.js";
import { asReleased, publicKeys, releasedBuild, viewsAsReleased } from "./support/released.js";

const DEMO = "demo/shop";
const HOUR_MS = 3_600_000;
const NOW = Date.now() + HOUR_MS;
/** The session that asks the gate. Each denial adds an event to PROJECT, so its rules are checked apart. */
const PROBE = "probe";
/** The first test also builds the release. */
const SLOW = { timeout: 600_000 };

const QUESTIONS = {
  findings: ["findings"],
  lessons: ["lessons", "--stage", "autofix"],
  sessionLessons: ["lessons", "--stage", "session"],
  rules: ["rules", "list"],
  retro: ["retro"],
  knowledge: ["knowledge"],
  effects: ["effects"],
};

const jsonl = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join("");

/** One build's command line, on one deployment. */
function commandsOf(binary, env) {
  const text = async (args, input) => {
    const { code, stdout, stderr } = await start(process.execPath, [binary, ...args], { env, input }).ended;
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const ask = async (args, input) => asReleased(await text([...args, "--json"], input));
  return {
    text,
    ask,
    async answers(project, names, now = NOW) {
      const answers = {};
      for (const name of names)
        answers[name] = await ask([...QUESTIONS[name], "--project", project, "--now", String(now)]);
      return answers;
    },
    /** Only the order within a project is promised. */
    async dump() {
      const events = (await text(["dump"])).trimEnd().split("\n");
      return events.map((line) => JSON.parse(line)).sort((a, b) => a.project.localeCompare(b.project));
    },
  };
}

/** Everything that one build says of a store. The gate goes first: after an upgrade, nothing runs before it. */
async function surveyOf(binary, { env, agentEnv }) {
  const denial = await denialOf(binary, agentEnv);
  const commands = commandsOf(binary, env);
  const redis = env.AFTERLOOP_REDIS_URL && redisOf(env);
  return {
    denial,
    keys: redis && {
      demo: viewsAsReleased(await publicKeys(redis, env.AFTERLOOP_NAMESPACE, DEMO)),
      own: {
        ...viewsAsReleased(await publicKeys(redis, env.AFTERLOOP_NAMESPACE, PROJECT)),
        rules: undefined,
      },
    },
    demo: await commands.answers(DEMO, Object.keys(QUESTIONS)),
    own: await commands.answers(PROJECT, ["findings", "lessons"]),
    dump: (await commands.dump()).filter(({ session }) => session !== PROBE),
    letters: (await commands.ask(["dead-letters"])).dead_letters,
  };
}

async function denialOf(binary, env) {
  const call = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "npm build" } };
  return commandsOf(binary, env).text(["hook"], JSON.stringify({ ...call, session_id: PROBE }));
}

/** The demo's month, the sessions with lessons that it lacks, and a second project with repeated ids. */
async function history(binary) {
  const data = temporaryFolder();
  await commandsOf(binary, { AFTERLOOP_DATA: data }).text(["demo"]);
  const demo = await commandsOf(binary, { AFTERLOOP_DATA: join(data, "afterloop.db-demo") }).dump();
  const sessions = ["lessons", "held_out"].flatMap((session) => [
    { type: "session.started", session, [session]: ["tool:missing_path"] },
    {
      type: "tool.failed",
      session,
      tool: "Bash",
      command: "cat x",
      error: "cat: x: No such file or directory",
    },
    { type: "session.ended", session },
  ]);
  const finished = (run, id) => ({ type: "run.finished", run, outcome: "success", id });
  const repeats = [
    rejection("r1", "protected_path", { id: "twice" }),
    rejection("r2", "protected_path", { id: "twice" }),
    // An id is taken only for the projections that read the first event to bear it.
    finished("r3", "two-types"),
    rejection("r4", "protected_path", { id: "two-types" }),
    { type: "session.ended", session: "s", id: "two-topics" },
    rejection("r5", "protected_path", { id: "two-topics" }),
    finished("r6", "twice"),
  ];
  const recent = (project) => (event, index) => ({ project, time: NOW - 2 * HOUR_MS + index, ...event });
  return [
    ...demo,
    ...demo.filter((_, index) => index % 50 === 0),
    ...sessions.map(recent(DEMO)),
    ...demo.filter(({ type }) => type.startsWith("tool.")).map((event) => ({ ...event, project: PROJECT })),
    ...repeats.map(recent(PROJECT)),
  ];
}

/** By the drivers alone: today's code would upgrade the store as it opened it. */
async function plantDeadLetter(env) {
  if (!env.AFTERLOOP_KAFKA_BROKERS) {
    const database = new Sqlite(join(env.AFTERLOOP_DATA, "afterloop.db"));
    database.exec(`INSERT INTO log SELECT topic, max(position) + 1, '${PROJECT}', x'626164', ${Date.now()}
                   FROM log WHERE topic = 'pipeline'`);
    database.close();
    return;
  }
  const kafka = new kafkajs.Kafka({
    brokers: env.AFTERLOOP_KAFKA_BROKERS.split(","),
    logLevel: kafkajs.logLevel.NOTHING,
  });
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  await producer
    .send({ topic: `${env.AFTERLOOP_NAMESPACE}.pipeline`, messages: [{ key: PROJECT, value: "bad" }] })
    .finally(() => producer.disconnect());
}

/** On the streaming backend the agent has a machine of its own, so its denials make no other command fold. */
function emptyStore(context, backend) {
  const env = deployment(context, backend);
  return { env, agentEnv: backend === "embedded" ? env : { ...env, AFTERLOOP_DATA: temporaryFolder() } };
}

let events = null;

/** A store that only the release has touched, the file that it imported, and what it says of them. */
async function releasedStore(context, backend) {
  const store = emptyStore(context, backend);
  const { binary } = await need(context, releasedBuild);
  const released = commandsOf(binary, store.env);
  const file = join(temporaryFolder(), "history.jsonl");
  events ??= await history(binary);
  writeFileSync(file, jsonl(events));
  await released.ask(["import", file]);
  await plantDeadLetter(store.env);
  for (const project of [DEMO, PROJECT]) {
    const { candidates } = await released.ask(["rules", "list", "--project", project]);
    const { id } = candidates.find(({ before }) => before === "npm build");
    await released.ask(["rules", "approve", id, "--project", project]);
  }
  // Listing folds every projection up to the end of the log.
  await released.ask(["dead-letters"]);
  const survey = await surveyOf(binary, store);
  expectEveryFeatureIn(survey);
  // This denial is still in the spool at the upgrade.
  await denialOf(binary, store.agentEnv);
  return { ...store, file, survey };
}

function expectEveryFeatureIn({ denial, keys, demo, own, dump, letters }) {
  expect(JSON.parse(denial).hookSpecificOutput.permissionDecision).toBe("deny");
  expect(demo.findings.status).toBe("warning");
  expect(demo.lessons.lessons).not.toEqual([]);
  expect(demo.sessionLessons.lessons).not.toEqual([]);
  expect(demo.rules.rules.map(({ before }) => before)).toContain("npm build");
  expect(demo.retro.items.some(({ analysis }) => analysis)).toBe(true);
  expect(demo.knowledge.facts).not.toEqual([]);
  expect(demo.effects.effects.map(({ id }) => id)).toEqual(
    expect.arrayContaining(["axis:types", "tool:missing_path"]),
  );
  expect(own.lessons.lessons).toMatchObject([{ id: "rule:protected_path", count: 3 }]);
  expect(new Set(dump.map(({ type }) => catalogue[type].topic)).size).toBe(3);
  expect(letters).toHaveLength(1);
  if (!keys) return;
  const kinds = new Set(Object.keys(keys.demo).map((name) => name.replace(/^tiers:.*/, "tiers")));
  expect([...kinds].sort()).toEqual([
    "findings",
    "lessons:pipeline",
    "lessons:session",
    "retro",
    "rules",
    "tiers",
  ]);
}

describe.for(BACKENDS)("a store that the release wrote (%s)", (backend) => {
  it(
    "gives the same answers, replayed or restored too, and counts each event once",
    SLOW,
    async (context) => {
      const store = await releasedStore(context, backend);
      const { env, survey } = store;
      let denials = 2;
      const current = () => {
        denials++;
        return surveyOf(BINARY, store);
      };
      expect(await current(), "as it was left").toEqual(survey);
      if (backend === "streaming") {
        await serve(env);
        expect(await current(), "as serve starts").toEqual(survey);
        const states = async () => (await json(env, ["status"])).projections.map(({ state }) => state);
        await expect.poll(async () => [...new Set(await states())]).toEqual(["current"]);
      }

      await json(env, ["replay"]);
      expect(await current(), "after a replay").toEqual(survey);

      const [fresh, restored] = [emptyStore(context, backend), { ...structuredClone(survey), letters: [] }];
      await json(fresh.env, ["import", "-"], { input: jsonl(survey.dump) });
      // A dump leaves dead letters out.
      for (const { findings } of [restored.demo, restored.own])
        findings.gaps = findings.gaps.filter(({ id }) => id !== "dead-letters");
      expect(await surveyOf(BINARY, fresh), "from the release's dump").toEqual(restored);

      const { accepted } = await json(env, ["import", store.file]);
      const again = await current();
      expect({ ...again, dump: again.dump.length }, "after the same import").toEqual({
        ...survey,
        dump: survey.dump.length + accepted,
      });

      await emit(env, [rejection("r7")]);
      await expect.poll(() => lessonCounts(env)).toEqual({ "rule:protected_path": 4 });
      const rules = async () => (await json(store.agentEnv, ["rules", "list"])).rules;
      await expect.poll(rules).toMatchObject([{ before: "npm build", stopped: denials }]);
    },
  );
});

it(
  "the release's events from real records and transcripts give its lessons, findings and candidates in every project",
  SLOW,
  async (context) => {
    const [pipeline, transcripts] = [realData(context, "pipeline"), realData(context, "transcripts")];
    // With no project set, each transcript goes to the project that its session ran in.
    const commandsFor = (binary) =>
      commandsOf(binary, { ...deployment(context, "embedded"), AFTERLOOP_PROJECT: undefined });
    const adviceOf = async (commands) => {
      const events = await commands.dump();
      const advice = {};
      for (const project of new Set(events.map((event) => event.project))) {
        const times = events.filter((event) => event.project === project).map(({ time }) => time);
        const names = ["lessons", "sessionLessons", "findings", "rules"];
        advice[project] = await commands.answers(project, names, Math.max(...times));
      }
      return advice;
    };
    const release = commandsFor((await need(context, releasedBuild)).binary);
    await release.ask(["import", pipeline, "--project", PROJECT]);
    await release.ask(["import", transcripts]);
    const released = await adviceOf(release);
    const { [PROJECT]: records, ...sessions } = released;
    expect(records.lessons.lessons).not.toEqual([]);
    expect(records.findings.findings).not.toEqual([]);
    expect(Object.keys(sessions).length).toBeGreaterThanOrEqual(4);
    expect(Object.values(sessions).flatMap(({ sessionLessons }) => sessionLessons.lessons)).not.toEqual([]);
    expect(Object.values(sessions).flatMap(({ rules }) => rules.candidates)).not.toEqual([]);

    // Today's readers see more in a transcript than the release's did, so its events come from the release.
    const current = commandsFor(BINARY);
    await current.ask(["import", pipeline, "--project", PROJECT]);
    await current.ask(
      ["import", "-"],
      jsonl((await release.dump()).filter(({ project }) => project !== PROJECT)),
    );
    expect(await adviceOf(current)).toEqual(released);
  },
);
