import { deepStrictEqual, ok } from "node:assert";
import { cpSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { PUBLIC_VIEW, publicKeys, viewsAsReleased } from "../support/released.js";
import { BUSIEST, PROJECTS } from "./mix.js";
import { releasedBuild } from "./released-build.js";
import { BINARY, backendOf, race, row, short, timed, usedMemory } from "./support.js";

const SAMPLE = [BUSIEST, ...Array.from({ length: 20 }, (_, index) => `org/repo-${1 + 50 * index}`)];

const replayBy = (binary, env) => timed(process.execPath, [binary, "replay"], env);
const fileOf = (env) => join(env.AFTERLOOP_DATA, "afterloop.db");

async function sampled(viewsOf) {
  const views = {};
  for (const project of SAMPLE) views[project] = viewsAsReleased(await viewsOf(project));
  return views;
}

function expectSameViews(current, released) {
  for (const name of ["lessons:pipeline", "lessons:session", "findings", "retro", "rules"])
    ok(released[BUSIEST][name], `the release wrote no ${name} for ${BUSIEST}`);
  deepStrictEqual(current, released);
}

async function onStreaming(releasedBinary, env, { redis, repeats }) {
  const views = new Map();
  const turnOf = (binary) => async () => {
    await redis.flushall();
    const empty = await usedMemory(redis);
    const { seconds, megabytes } = await replayBy(binary, env);
    const stored = (await usedMemory(redis)) - empty;
    views.set(binary, await sampled((project) => publicKeys(redis, env.AFTERLOOP_NAMESPACE, project)));
    if (binary === BINARY) expectSameViews(views.get(BINARY), views.get(releasedBinary));
    return { seconds, megabytes, stored };
  };
  return race(repeats, { released: turnOf(releasedBinary), current: turnOf(BINARY) });
}

/** A folder with the log of `source` and nothing else, in the format of the file that `create` makes. */
async function logOnly(source, name, create) {
  const env = { ...source, AFTERLOOP_DATA: `${source.AFTERLOOP_DATA}-${name}` };
  mkdirSync(env.AFTERLOOP_DATA);
  await create(env);
  const database = new Sqlite(fileOf(env));
  database.exec(`
    ATTACH '${fileOf(source).replaceAll("'", "''")}' AS source;
    INSERT INTO schemas SELECT * FROM source.schemas;
    INSERT INTO log SELECT * FROM source.log;
    DETACH source;
    PRAGMA wal_checkpoint(TRUNCATE);`);
  database.close();
  return env;
}

async function withBackend(env, work) {
  const backend = await backendOf(env);
  return work(backend).finally(() => backend.close());
}

/** Read from the release's own table, since today's code would upgrade the file first. */
async function releasedViews(env) {
  const database = new Sqlite(fileOf(env));
  const select = database
    .prepare("SELECT name, json FROM views WHERE project = ? AND json IS NOT NULL")
    .raw();
  return sampled((project) =>
    Object.fromEntries(select.all(project).filter(([name]) => PUBLIC_VIEW.test(name))),
  ).finally(() => database.close());
}

/** The release takes minutes here, so it gets one turn. */
async function onEmbedded(releasedBinary, source, { repeats }) {
  const old = await logOnly(source, "released", (env) =>
    timed(process.execPath, [releasedBinary, "dump"], env),
  );
  const released = await replayBy(releasedBinary, old);
  const expected = await releasedViews(old);
  rmSync(old.AFTERLOOP_DATA, { recursive: true });

  const template = await logOnly(source, "current", (env) =>
    withBackend(env, async (backend) => (await backend.ports()).log.setUp()),
  );
  const logMegabytes = statSync(fileOf(template)).size / 2 ** 20;
  let turn = 0;
  const { current } = await race(repeats, {
    async current() {
      const env = { ...template, AFTERLOOP_DATA: `${template.AFTERLOOP_DATA}-${turn++}` };
      cpSync(template.AFTERLOOP_DATA, env.AFTERLOOP_DATA, { recursive: true });
      const { seconds, megabytes } = await replayBy(BINARY, env);
      const views = await withBackend(env, ({ store }) =>
        sampled(async (project) => {
          const found = {};
          for (const name of Object.keys(expected[project])) found[name] = await store.view(project, name);
          return found;
        }),
      );
      expectSameViews(views, expected);
      rmSync(env.AFTERLOOP_DATA, { recursive: true });
      return { seconds, megabytes };
    },
  });
  rmSync(template.AFTERLOOP_DATA, { recursive: true });
  return { released, current, logMegabytes };
}

function reportSpeed(backend, { released, current }) {
  row(
    `Rebuilding every projection, speed to the release (${backend})`,
    "≥ 3",
    released.seconds / current.seconds,
    `${short(current.seconds)} s against ${short(released.seconds)} s; ` +
      `peak ${short(current.megabytes)} MB against ${short(released.megabytes)} MB; ` +
      `the same public views in ${SAMPLE.length} projects`,
  );
}

/** A whole process replays every projection from no stored state, beside the release doing the same. */
export async function rebuild(context) {
  const { large, events } = context;
  const { binary } = await releasedBuild();
  const streaming = await onStreaming(binary, await large.streaming(), context);
  reportSpeed("streaming", streaming);
  const { current, released } = streaming;
  row(
    "Redis, MB per million events",
    "≤ 90",
    current.stored / (events / 1e6),
    `the release: ${short(released.stored / (events / 1e6))}; ${short((1024 * current.stored) / PROJECTS)} KB per project`,
  );
  const embedded = await onEmbedded(binary, await large.embedded(), context);
  reportSpeed("embedded", embedded);
  row("The log in SQLite, MB", "", embedded.logMegabytes, "before any projection's state");
}
