import { TOPICS } from "@afterloop/events";
import kafkajs from "kafkajs";

/** Two producers write rounds by turns, and the one that began last aborts first. The load goes on between them. */
export async function abortInterleaved({ env, backend, workload }) {
  const { log } = await backend.ports();
  const kafka = new kafkajs.Kafka({
    brokers: [env.AFTERLOOP_KAFKA_BROKERS],
    logLevel: 0,
    retry: { retries: 60, maxRetryTime: 500 },
  });
  const producers = ["outer", "inner"].map((transactionalId) =>
    kafka.producer({ transactionalId, createPartitioner: kafkajs.Partitioners.DefaultPartitioner }),
  );
  const send = async (transaction) => {
    const records = await log.codec.encode(workload.uncountedRound());
    await transaction.sendBatch({
      topicMessages: TOPICS.map((topic) => ({
        topic: `${env.AFTERLOOP_NAMESPACE}.${topic}`,
        messages: records.filter((one) => one.topic === topic).map(({ key, value }) => ({ key, value })),
      })),
    });
  };
  try {
    const [outer, inner] = await Promise.all(
      producers.map((producer) => producer.connect().then(() => producer.transaction())),
    );
    for (const transaction of [outer, inner, outer, inner]) await send(transaction);
    await inner.abort();
    await send(outer);
    await outer.abort();
  } finally {
    await Promise.all(producers.map((producer) => producer.disconnect()));
  }
}
