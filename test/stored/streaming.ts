// Copies a deployment's Kafka records, schemas and Redis keys to and from JSON, by the drivers alone.
import { hash } from "node:crypto";
import { Redis } from "ioredis";
import kafkajs from "kafkajs";

const PARTITIONS = { pipeline: 3, tools: 3, turns: 3, erasures: 1 };
/** As text, so that every byte comes back. */
const BYTES = "latin1";
const READ = { string: ["GET"], hash: ["HGETALL"], set: ["SMEMBERS"], zset: ["ZRANGE", 0, -1, "WITHSCORES"] };
const WRITE = { string: "SET", hash: "HSET", set: "SADD", zset: "ZADD" };

/** Erasures and unreadable records have no schema id. */
const isAvro = (value) => value.startsWith("\0");

export const kafkaOf = (env) =>
  new kafkajs.Kafka({ brokers: env.AFTERLOOP_KAFKA_BROKERS.split(","), logLevel: kafkajs.logLevel.NOTHING });

async function askRegistry(env, path, body) {
  const headers = { "content-type": "application/vnd.schemaregistry.v1+json" };
  const request = body && { method: "POST", headers, body: JSON.stringify(body) };
  return (await fetch(`${env.AFTERLOOP_REGISTRY_URL}/${path}`, request)).json();
}

/** Of the default namespace. */
export async function readDeployment(env) {
  const [admin, consumer] = [kafkaOf(env).admin(), kafkaOf(env).consumer({ groupId: "copy" })];
  const topics = (await admin.listTopics()).filter((topic) => topic.startsWith("afterloop."));
  let left = 0;
  for (const topic of topics)
    for (const { high } of await admin.fetchTopicOffsets(topic)) left += Number(high);
  const records = [];
  await consumer.subscribe({ topics, fromBeginning: true });
  await new Promise((done) =>
    consumer.run({
      async eachMessage({ topic, partition, message: { key, value } }) {
        records.push({
          topic: topic.split(".")[1],
          partition,
          key: String(key),
          value: value.toString(BYTES),
        });
        if (--left === 0) done();
      },
    }),
  );
  await Promise.all([admin.disconnect(), consumer.disconnect()]);

  const schemas = {};
  for (const { topic, value } of records.filter(({ value }) => isAvro(value))) {
    const id = Buffer.from(value, BYTES).readInt32BE(1);
    schemas[id] ??= { topic, schema: (await askRegistry(env, `schemas/ids/${id}`)).schema };
  }

  const [redis, keys] = [new Redis(env.AFTERLOOP_REDIS_URL), []];
  for (const key of await redis.keys("afterloop:*")) {
    const type = await redis.type(key);
    const [command, ...args] = READ[type];
    const parts = [await redis.callBuffer(command, key, ...args)].flat();
    keys.push({
      name: key.slice("afterloop".length),
      type,
      parts: parts.map((part) => part.toString(BYTES)),
    });
  }
  redis.disconnect();
  return { records, schemas, keys };
}

/**
 * Into the namespace of `env`. The registry there gives the schemas other ids, so each record's id is changed to
 * match, and so is the digest by which a checkpoint knows that record.
 */
export async function writeDeployment(env, { records, schemas, keys }) {
  const namespace = env.AFTERLOOP_NAMESPACE;
  const ids = {};
  for (const [id, { topic, schema }] of Object.entries(schemas)) {
    const { namespace: space, name } = JSON.parse(schema);
    ids[id] = (
      await askRegistry(env, `subjects/${namespace}.${topic}-${space}.${name}/versions`, { schema })
    ).id;
  }

  const admin = kafkaOf(env).admin();
  const names = [...new Set(records.map(({ topic }) => topic))];
  const topics = names.map((name) => ({
    topic: `${namespace}.${name}`,
    numPartitions: PARTITIONS[name],
    configEntries: [{ name: "retention.ms", value: "-1" }],
  }));
  await admin.createTopics({ topics }).finally(() => admin.disconnect());
  const digests = new Map();
  const digestOf = (bytes) => hash("sha256", bytes).slice(0, 16);
  const topicMessages = names.map((name) => ({
    topic: `${namespace}.${name}`,
    messages: records
      .filter(({ topic }) => topic === name)
      .map(({ partition, key, value: stored }) => {
        const value = Buffer.from(stored, BYTES);
        if (isAvro(stored)) value.writeInt32BE(ids[value.readInt32BE(1)], 1);
        digests.set(digestOf(Buffer.from(stored, BYTES)), digestOf(value));
        return { partition, key, value };
      }),
  }));
  const producer = kafkaOf(env).producer({
    idempotent: true,
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  });
  await producer.connect();
  await producer.sendBatch({ topicMessages }).finally(() => producer.disconnect());

  const redis = new Redis(env.AFTERLOOP_REDIS_URL);
  for (const { name, type, parts } of keys) {
    const values = parts.map((part) =>
      Buffer.from(
        part.replace(/\b[\da-f]{16}\b/g, (digest) => digests.get(digest) ?? digest),
        BYTES,
      ),
    );
    // ZRANGE gives each member before its score, and ZADD takes it after.
    await redis.call(WRITE[type], namespace + name, ...(type === "zset" ? values.reverse() : values));
  }
  redis.disconnect();
}
