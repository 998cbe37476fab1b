import { setTimeout as sleep } from "node:timers/promises";
import type { Backend } from "@afterloop/client/internal";
import { messageOf } from "@afterloop/events";
import {
  byTopic,
  Engine,
  type Log,
  type Logger,
  type Ports,
  type Projection,
  type Store,
} from "@afterloop/projection";

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5000;

/** Sets the log up, then follows each topic with its projections until the signal aborts. */
export async function runProjections(
  backend: Backend,
  projections: Projection[],
  signal: AbortSignal,
  onCommit?: Ports["onCommit"],
): Promise<void> {
  const ports = { ...(await backend.ports()), onCommit };
  const { log, store, logger } = ports;
  const crew = backend.crew({ joinsIn: false });
  const warnOf = async (port: Log | Store): Promise<void> => {
    for (const warning of await port.inspect()) logger.warn({}, warning);
  };
  await Promise.all([
    persist("setup", () => log.setUp().then(() => warnOf(log)), logger, signal),
    persist("store", () => warnOf(store), logger, signal),
    ...byTopic(projections).map((group) => {
      const engine = new Engine(group, ports, { crew });
      return persist(engine.topic, (progressed) => engine.follow(signal, progressed), logger, signal);
    }),
  ]);
}

/** An outage is retried for as long as it lasts, and each new reason is logged once. */
export async function persist(
  task: string,
  work: (progressed: () => void) => Promise<void>,
  logger: Logger,
  signal: AbortSignal,
): Promise<void> {
  let pause = FIRST_PAUSE_MS;
  let lastReason: string | undefined;
  const progressed = (): void => {
    if (lastReason !== undefined) logger.info({ task }, "recovered");
    lastReason = undefined;
    pause = FIRST_PAUSE_MS;
  };
  while (!signal.aborted) {
    try {
      await work(progressed);
      return progressed();
    } catch (error) {
      const reason = messageOf(error);
      if (reason !== lastReason && !signal.aborted) logger.warn({ task, reason }, "stalled; retrying");
      lastReason = reason;
    }
    await sleep(pause, undefined, { signal }).catch(() => {});
    pause = Math.min(pause * 2, LONGEST_PAUSE_MS);
  }
}
