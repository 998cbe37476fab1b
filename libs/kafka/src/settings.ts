export interface KafkaSettings {
  brokers: string[];
  /** PEM text. */
  tls?: { ca?: string; cert?: string; key?: string };
  sasl?: { mechanism: "plain" | "scram-sha-256" | "scram-sha-512"; username: string; password: string };
  /** These two apply when a topic is created; a factor of -1 takes the broker's default. */
  partitions: number;
  replicationFactor: number;
  sessionTimeoutMs: number;
}

export interface RegistrySettings {
  url: string;
  username?: string;
  password?: string;
}

export interface KafkaLogSettings {
  kafka: KafkaSettings;
  registry: RegistrySettings;
  /** The prefix of topics and consumer groups. */
  namespace: string;
  /** How long one operation may take, retries included. */
  timeoutMs: number;
}
