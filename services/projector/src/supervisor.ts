import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@afterloop/events";
import { type Logger, type Ports, type Projection, Runner } from "@afterloop/projection";

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5000;

/** Sets the log up, then runs each projection as its own consumer until the signal aborts. */
export async function runProjections(
  projections: Projection[],
  ports: Ports,
  signal: AbortSignal,
): Promise<void> {
  const { log, logger } = ports;
  await Promise.all([
    persist("setup", () => log.setUp(), logger, signal),
    ...projections.map((projection) =>
      persist(
        projection.name,
        (progressed) => new Runner(projection, ports).follow(signal, progressed),
        logger,
        signal,
      ),
    ),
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
