import { setTimeout as sleep } from "node:timers/promises";
import { AfterloopError, messageOf } from "@afterloop/events";
import { withDeadline } from "@afterloop/projection";
import type { Client } from "./client.js";
import type { Cluster } from "./cluster.js";
import type { KafkaLogSettings } from "./settings.js";

export const RETRY_PAUSE_MS = 100;
/** Waiting cannot cure these. */
const REFUSED =
  /SASL|OAuth token: status 40[0-4]|authoriz|certificate|TOO_LARGE|larger than|replication.factor/i;

/** Runs `work` with retries, under a deadline that started at `since`. */
export type Attempt = <Result>(work: () => Promise<Result>, since?: number) => Promise<Result>;

/** Each retry finds the leaders anew, which rides out an election and a new topic's first moments. */
export function attemptsOn(cluster: Cluster, settings: KafkaLogSettings, client: Client): Attempt {
  const { timeoutMs } = settings;
  return async (work, since = Date.now()) => {
    const timeLeft = (): number => since + timeoutMs - Date.now();
    let failure: unknown = `no answer within ${timeoutMs} ms`;
    while (!client.destroyed.aborted && timeLeft() > 0) {
      try {
        return await withDeadline(work(), timeLeft(), () => {
          throw failure;
        });
      } catch (error) {
        if (error instanceof AfterloopError) throw error;
        failure = error;
      }
      cluster.forget();
      if (isRefusal(client.tokenFailure() ?? failure)) {
        client.forgetToken();
        break;
      }
      await sleep(RETRY_PAUSE_MS);
    }
    throw unavailable(settings, client.tokenFailure() ?? failure);
  };
}

export function isRefusal(error: unknown): boolean {
  return REFUSED.test(reasonOf(error));
}

export function unavailable({ kafka }: KafkaLogSettings, cause: unknown): AfterloopError {
  const message = `cannot use Kafka at ${kafka.brokers.join(", ")}: ${reasonOf(cause)}`;
  return new AfterloopError("LOG_UNAVAILABLE", message, { cause });
}

/** A failed topic creation says only "Topic creation errors" itself. */
function reasonOf(error: unknown): string {
  return messageOf((error as { errors?: unknown[] }).errors?.[0] ?? error);
}
