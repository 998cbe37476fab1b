// AFTERLOOP_FAULTS=200 AFTERLOOP_SEED=1 npx vitest run faults -t survive   gives a long run.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { allProjections } from "@afterloop/client/internal";
import { startLocalServers } from "@afterloop/infra";
import { listDeadLetters, statusOf } from "@afterloop/projection";
import { catchUp } from "@afterloop/projector";
import { expect, it, onTestFinished } from "vitest";
import { FAULTS, SESSION_TIMEOUT_MS } from "./faults/faults.js";
import { SETTINGS, Workload } from "./faults/workload.js";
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
  writeFileSync(env.AFTERLOOP_CONFIG, JSON.stringify(SETTINGS));
  const backend = await backendOf(env);
  const [random, workers] = [seeded(SEED), []];
  const index = (list) => Math.floor(random() * list.length);
  return {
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
  };
}

async function settle({ backend }) {
  const unsettled = async () => {
    const ports = await backend.ports();
    const all = await Promise.all(
      allProjections(backend.settings).map((projection) => statusOf(projection, ports)),
    );
    return all.filter(({ state }) => state !== "current");
  };
  await expect.poll(unsettled, { timeout: 180_000, interval: 500 }).toEqual([]);
}

it(`every acknowledged event and view survive ${COUNT} faults (seed ${SEED})`, {
  timeout: 300_000 + COUNT * 30_000,
}, async (context) => {
  const world = await createWorld(context);
  const { workload, workers, backend, servers, env } = world;
  await Promise.all([world.addWorker(), world.addWorker()]);
  await workload.step();

  // Each deck holds every fault once. Emptying Redis would wipe out the evidence, so it opens a deck and a check closes it.
  for (let done = 0; done < COUNT; ) {
    let loading = true;
    const load = (async () => {
      while (loading) await Promise.all([workload.step(), sleep(50)]);
    })();
    const deck = NAMES.filter((name) => name !== "Redis emptied");
    for (let name = "Redis emptied"; name && done < COUNT; done++) {
      await FAULTS[name](world);
      await sleep(world.pick([200, 700, 1500]));
      name = deck.splice(deck.indexOf(world.pick(deck)), 1)[0];
    }
    loading = false;
    await load;
    await settle(world);
    expect(await workload.check(), `after ${done} faults`).toEqual([]);
    await context.annotate(
      `${done} faults, ${workload.events} events, ${workload.retries} retried publishes`,
    );
  }
  expect(workers.map(({ child }) => child.exitCode)).toEqual(workers.map(() => null));
  expect(world.exits.filter((code) => code !== 0)).toEqual([]);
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
  const backend = await backendOf(deployment(context), SETTINGS);
  const [workload, projections] = [new Workload(backend), allProjections(backend.settings)];
  await workload.step();
  await catchUp(backend, projections);
  expect(await workload.check()).toEqual([]);

  while (workload.rounds.get("p0") < 2) await workload.step();
  const retro = projections.find(({ name }) => name === "retro");
  const faulty = {
    ...retro,
    apply(state, event) {
      for (let time = 0; time < (event.type === "item.kicked" ? kicks : 1); time++) retro.apply(state, event);
    },
  };
  await catchUp(
    backend,
    projections.map((one) => (one === retro ? faulty : one)),
  );
  expect(await workload.check()).toEqual(
    expect.arrayContaining(["retro: retro of p0 differs", `retro: ${message}`]),
  );
});
