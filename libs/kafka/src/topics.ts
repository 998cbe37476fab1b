import type { Extent } from "@afterloop/projection";
import type { Admin } from "kafkajs";
import type { KafkaSettings } from "./settings.js";

const TOPIC_CONFIG = [
  { name: "cleanup.policy", value: "delete" },
  { name: "retention.ms", value: "-1" },
  { name: "retention.bytes", value: "-1" },
  // The broker's clock, not the producer's, is what a far-future event time is judged by.
  { name: "message.timestamp.type", value: "LogAppendTime" },
];

/** Leaves an existing topic as it is. A new one may have no leader for a moment: callers retry. */
export async function createMissingTopics(
  admin: Admin,
  topics: string[],
  settings: KafkaSettings,
): Promise<void> {
  const existing = await admin.listTopics();
  const missing = topics.filter((topic) => !existing.includes(topic));
  if (missing.length === 0) return;
  await admin.createTopics({
    waitForLeaders: false,
    topics: missing.map((topic) => ({
      topic,
      numPartitions: settings.partitions,
      replicationFactor: settings.replicationFactor,
      configEntries: TOPIC_CONFIG,
    })),
  });
}

export async function fetchExtents(admin: Admin, topic: string): Promise<Extent[]> {
  const offsets = await admin.fetchTopicOffsets(topic);
  return offsets
    .sort((a, b) => a.partition - b.partition)
    .map(({ low, high }) => ({ start: Number(low), end: Number(high) }));
}
