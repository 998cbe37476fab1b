import { setTimeout as sleep } from "node:timers/promises";
import { TOPICS } from "@afterloop/events";

export const SESSION_TIMEOUT_MS = 3000;

/** Each leaves the servers running. `world` has the servers, the `serve` processes and the workload. */
export const FAULTS = {
  async "kill -9"({ takeWorker, addWorker }) {
    takeWorker().child.kill("SIGKILL");
    await addWorker();
  },
  async "paused past its session"({ workers, pick }) {
    const { child } = pick(workers);
    child.kill("SIGSTOP");
    await sleep(2 * SESSION_TIMEOUT_MS);
    child.kill("SIGCONT");
  },
  async "join or leave"({ workers, takeWorker, addWorker, exits }) {
    if (workers.length < 3) return addWorker();
    const { child, ended } = takeWorker();
    child.kill("SIGTERM");
    exits.push((await ended).code);
  },
  async "broker restart"({ servers, pick }) {
    await servers.kafka.stop(pick(["SIGKILL", "SIGTERM"]));
    await servers.kafka.start();
  },
  async "Redis restart"({ servers }) {
    await servers.redis.stop("SIGTERM");
    await servers.redis.start();
  },
  async "Redis emptied"({ redis }) {
    await redis.flushall();
  },
  async "Redis rolled back"({ servers, redis }) {
    await redis.save();
    await sleep(1500);
    await servers.redis.stop("SIGKILL");
    await servers.redis.start();
  },
  /** A new process has no schema cached, so it meets the outage. */
  async "registry down"({ servers, takeWorker, addWorker }) {
    await servers.registry.stop();
    takeWorker().child.kill("SIGKILL");
    await addWorker();
    await servers.registry.start();
  },
  async duplicates({ workload }) {
    await workload.duplicate();
  },
  async poison({ backend, pick, poisoned }) {
    const value = pick([Buffer.from("not avro"), Buffer.from([0, 0, 1, 0, 0, 7]), null]);
    await (await backend.ports()).log.append([{ topic: pick(TOPICS), key: "p0", value }]);
    poisoned.push(value);
  },
};
