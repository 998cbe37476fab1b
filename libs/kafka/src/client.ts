import net from "node:net";
import tls from "node:tls";
import type { Logger } from "@afterloop/projection";
import kafkajs, { type ISocketFactory, type Kafka, type SASLOptions } from "kafkajs";
import { mendIdleTimer } from "./kafkajs-internals.js";
import { tokenSource } from "./oauth.js";
import type { KafkaSettings } from "./settings.js";

const CONNECT_TIMEOUT_MS = 5000;
const KEEP_ALIVE_MS = 60_000;

export interface Client {
  kafka: Kafka;
  /** Drops every connection and refuses new ones. kafkajs's own disconnect waits on a frozen broker. */
  destroy(): void;
  destroyed: AbortSignal;
  /** Why the latest request for an OAuth token failed. kafkajs reports only what follows from that. */
  tokenFailure(): unknown;
}

export function createClient(settings: KafkaSettings, logger: Logger): Client {
  mendIdleTimer();
  const sockets = new Set<net.Socket>();
  const life = new AbortController();
  let tokenFailure: unknown;

  const socketFactory: ISocketFactory = ({ host, port, ssl, onConnect }) => {
    if (life.signal.aborted) throw new Error("the client is closed");
    const socket = ssl
      ? tls.connect({ host, port, ...(net.isIP(host) ? {} : { servername: host }), ...ssl }, onConnect)
      : net.connect({ host, port }, onConnect);
    sockets.add(socket);
    return socket
      .setNoDelay(true)
      .setKeepAlive(true, KEEP_ALIVE_MS)
      .once("close", () => sockets.delete(socket));
  };

  const kafka = new kafkajs.Kafka({
    clientId: "afterloop",
    brokers: settings.brokers,
    ssl: settings.tls,
    sasl:
      settings.sasl &&
      saslOptions(settings.sasl, (error) => {
        tokenFailure = error;
      }),
    socketFactory,
    connectionTimeout: CONNECT_TIMEOUT_MS,
    // Few, since these cannot be cancelled. Callers retry under their own deadlines.
    retry: { retries: 2, initialRetryTime: 50, maxRetryTime: 200 },
    // kafkajs logs as errors what it then recovers from or throws.
    logLevel: kafkajs.logLevel.WARN,
    logCreator:
      () =>
      ({ namespace, log }) =>
        logger.debug({ kafkajs: namespace, error: log.error }, log.message),
  });

  return {
    kafka,
    destroyed: life.signal,
    tokenFailure: () => tokenFailure,
    destroy() {
      life.abort();
      for (const socket of sockets) socket.destroy(new Error("the client is closed"));
    },
  };
}

function saslOptions(
  sasl: NonNullable<KafkaSettings["sasl"]>,
  onAnswer: (error?: unknown) => void,
): SASLOptions {
  if (sasl.mechanism !== "oauthbearer") return sasl as SASLOptions;
  const token = tokenSource(sasl);
  return {
    mechanism: "oauthbearer",
    async oauthBearerProvider() {
      const asking = token();
      asking.then(() => onAnswer(), onAnswer);
      return { value: await asking, extensions: sasl.extensions };
    },
  };
}
