// AFTERLOOP_FAULTS=200 AFTERLOOP_SEED=1 npx vitest run faults -t survive   gives a long run.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { allProjections, catchUp } from "@afterloop/app";
import { startLocalServers } from "@afterloop/infra";
import { listDeadLetters, publish, servedLanes, statusOf } from "@afterloop/projection";
import { expect, it, onTestFinished } from "vitest";
import { FAULTS, SESSION_TIMEOUT_MS, WIPING } from "./faults/faults.js";
import { settingsAfter, Workload } from "./faults/workload.js";
import { backendOf, deployment, json, need, redisOf, serve } from "./support/harness.js";
import { seeded } from "./support/random.js";

const NAMES = Object.keys(FAULTS);
const COUNT = Number(process.env.AFTERLOOP_FAULTS ?? NAMES.length);
const SEED = Number(process.env.AFTERLOOP_SEED ?? 7);

async function createWorld(context) {
  const servers = await need(context, () => startLocalServers());
  onTestFinished(() => servers.stop());
  const env = {
    ...deployment(context),
    ...servers.env,
    AFTERLOOP_KAFKA_SESSION_TIMEOUT_MS: String(SESSION_TIMEOUT_MS),
  };
  env.AFTERLOOP_CONFIG = join(env.AFTERLOOP_DATA, "afterloop.yaml");
  let upgrades = 0;
  const configure = () => {
    writeFileSync(env.AFTERLOOP_CONFIG, JSON.stringify(settingsAfter(upgrades++)));
    return backendOf(env);
  };
  const backend = await configure();
  const [random, workers] = [seeded(SEED), []];
  const index = (list) => Math.floor(random() * list.length);
  const world = {
    ...{
      servers,
      env,
      backend,
      workers,
      redis: redisOf(env),
      workload: new Workload(backend),
      exits: [],
      poisoned: [],
    },
    pick: (list) => list[index(list)],
    takeWorker: () => workers.splice(index(workers), 1)[0],
    addWorker: async () => void workers.push(await serve({ ...env, AFTERLOOP_PUBLISH_TIMEOUT_MS: "5000" })),
    /** For the checker, and for each process that starts from now on. */
    async changeSettings() {
      world.backend = await configure();
    },
  };
  return world;
}

/** Waits for the consumers, and for their audit to write evicted views again. It looks at no view's content. */
async function settle({ backend }) {
  const ports = await backend.ports();
  const awaited = async (projection) => {
    const { name, state, views } = await statusOf(projection, ports);
    if (state !== "current" || views !== "whole") return `${name} is ${state}, with views ${views}`;
    const lanes = await servedLanes(ports.store, name);
    const listed = (await Promise.all(lanes.map((lane) => ports.store.views(lane)))).flat();
    const lasting = listed.filter(({ view }) => projection.views.includes(view));
    const found = await Promise.all(lasting.map(({ project, view }) => ports.store.view(project, view)));
    return lasting.filter((_, index) => found[index] === undefined);
  };
  const all = async () => (await Promise.all(allProjections(backend.settings).map(awaited))).flat();
  await expect.poll(all, { timeout: 180_000, interval: 500 }).toEqual([]);
}

/** Each deck holds every fault once. A wiping fault opens each of its hands, so that a check can come before it. */
function* hands({ pick }) {
  for (;;) {
    const deck = NAMES.filter((name) => !WIPING.includes(name));
    const size = Math.ceil(deck.length / WIPING.length);
    for (const first of WIPING) {
      const draw = () => deck.splice(deck.indexOf(pick(deck)), 1)[0];
      yield [first, ...Array.from({ length: Math.min(size, deck.length) }, draw)];
    }
  }
}

it(`every acknowledged event and view survive ${COUNT} faults (seed ${SEED})`, {
  timeout: 300_000 + COUNT * 30_000,
}, async (context) => {
  const world = await createWorld(context);
  const { workload, workers, servers, env } = world;
  await Promise.all([world.addWorker(), world.addWorker()]);
  await workload.step();

  const dealer = hands(world);
  for (let done = 0; done < COUNT; ) {
    const hand = dealer.next().value.slice(0, COUNT - done);
    let loading = true;
    const load = (async () => {
      while (loading) await Promise.all([workload.step(), sleep(50)]);
    })();
    for (const name of hand) {
      await FAULTS[name](world);
      await sleep(world.pick([200, 700, 1500]));
    }
    done += hand.length;
    loading = false;
    await load;
    await settle(world);
    expect(await workload.check(world.backend), `after ${done} faults, lately ${hand.join(", ")}`).toEqual(
      [],
    );
    await context.annotate(
      `${done} faults, ${workload.events} events, ${workload.retries} retried publishes`,
    );
  }
  expect(workers.map(({ child }) => child.exitCode)).toEqual(workers.map(() => null));
  expect(world.exits.filter((code) => code !== 0)).toEqual([]);
  const { backend } = world;
  expect(await listDeadLetters(allProjections(backend.settings), await backend.ports(), 1000)).toHaveLength(
    world.poisoned.length,
  );

  // A session's tier history outlives a restart of everything, with Redis's data lost.
  for (const text of ["look at the doc", "it is old"]) await json(env, ["route", text, "--session", "kept"]);
  for (const { child } of workers.splice(0)) child.kill("SIGKILL");
  await Promise.all(
    [servers.kafka, servers.registry, servers.redis].map((server) =>
      server.stop().then(() => server.start()),
    ),
  );
  await world.addWorker();
  await settle(world);
  expect((await json(env, ["route", "do it", "--session", "kept"])).rule).toBe("active-thread-floor");
});

it.for([
  ["loss", "p0 counts 1 of 2", 0],
  ["double count", "p0 counts 3 of 2", 2],
])("the checker catches a planted %s", async ([, message, kicks], context) => {
  const backend = await backendOf(deployment(context), settingsAfter(0));
  const [workload, projections] = [new Workload(backend), allProjections(backend.settings)];
  await workload.step();
  await catchUp(backend, projections);
  expect(await workload.check(backend)).toEqual([]);

  while (workload.rounds.get("p0") < 2) await workload.step();
  const retro = projections.find(({ name }) => name === "retro");
  const faulty = {
    ...retro,
    apply(state, event, settings) {
      for (let time = 0; time < (event.type === "item.kicked" ? kicks : 1); time++)
        retro.apply(state, event, settings);
    },
  };
  await catchUp(
    backend,
    projections.map((one) => (one === retro ? faulty : one)),
  );
  const problems = await workload.check(backend);
  expect(problems).toEqual(expect.arrayContaining(["retro: retro of p0 differs", `retro: ${message}`]));
  // A fold that throws would also count too few, and leave the other projects with no view.
  expect(problems).toContain(`retro: p1 counts ${kicks} of 1`);
});

it("the round that is aborted would move every counter, had it been committed", async (context) => {
  const backend = await backendOf(deployment(context, "embedded"), settingsAfter(0));
  const [workload, projections] = [new Workload(backend), allProjections(backend.settings)];
  await workload.step();
  await publish((await backend.ports()).log, workload.uncountedRound());
  await catchUp(backend, projections);
  expect((await workload.check(backend)).sort()).toEqual(
    projections.flatMap(({ name, views }) => (views[0] ? `${name}: p0 counts 2 of 1` : [])).sort(),
  );
});
