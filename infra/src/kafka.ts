import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { freePort, Server, SMALL_JVM } from "./server.js";
import { kafkaClassPath, requireProgram, run } from "./tools.js";

export interface Kafka {
  server: Server;
  brokers: string;
  /** A second listener on the same broker, with TLS and SASL (PLAIN and SCRAM-SHA-512). */
  secure?: { brokers: string; caFile: string; username: string; password: string };
}

/** One KRaft node that is both broker and controller. */
export async function startKafka(folder: string, options: { secure?: boolean } = {}): Promise<Kafka> {
  const java = requireProgram("java", "default-jre-headless");
  const jvm = [...SMALL_JVM, "-cp", await kafkaClassPath()];
  const [brokers, controller] = [await freeAddress(), await freeAddress()];
  const secure = options.secure ? await secureListener(folder) : undefined;
  const listeners = `PLAINTEXT://${brokers}${secure ? `,SASL_SSL://${secure.access.brokers}` : ""}`;
  const data = join(folder, "kafka");
  const properties = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.quorum.voters": `1@${controller}`,
    "controller.listener.names": "CONTROLLER",
    listeners: `${listeners},CONTROLLER://${controller}`,
    "advertised.listeners": listeners,
    "log.dirs": data.replaceAll("\\", "/"),
    "auto.create.topics.enable": false,
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    // A killed broker cannot register again until its last session has expired.
    "broker.session.timeout.ms": 4000,
    "broker.heartbeat.interval.ms": 500,
    "log.cleaner.dedupe.buffer.size": 4_000_000,
    ...secure?.properties,
  };
  const file = join(folder, "kafka.properties");
  await writeFile(
    file,
    Object.entries(properties)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(""),
  );

  if (!existsSync(join(data, "meta.properties"))) {
    const scram = secure
      ? ["--add-scram", `SCRAM-SHA-512=[name=${secure.access.username},password=${secure.access.password}]`]
      : [];
    const cluster = `--cluster-id=${randomBytes(16).toString("base64url")}`;
    await run(java, [...jvm, "kafka.tools.StorageTool", "format", cluster, "--config", file, ...scram]);
  }
  const recipe = {
    program: java,
    args: [...jvm, "kafka.Kafka", file],
    log: join(folder, "kafka.log"),
    ready: /Kafka Server started/,
  };
  return { server: await new Server(recipe).start(), brokers, secure: secure?.access };
}

async function freeAddress(): Promise<string> {
  return `127.0.0.1:${await freePort()}`;
}

async function secureListener(
  folder: string,
): Promise<{ access: NonNullable<Kafka["secure"]>; properties: object }> {
  const keytool = requireProgram("keytool", "default-jre-headless");
  const [username, password] = ["afterloop", randomBytes(12).toString("hex")];
  const [keystore, caFile] = [join(folder, "broker.p12"), join(folder, "broker.pem")];
  const store = ["-keystore", keystore, "-storepass", password, "-alias", "broker"];
  await run(keytool, [
    "-genkeypair",
    ...store,
    "-keyalg",
    "EC",
    "-dname",
    "CN=broker",
    "-ext",
    "SAN=ip:127.0.0.1",
  ]);
  await run(keytool, ["-exportcert", ...store, "-rfc", "-file", caFile]);
  const modules = "org.apache.kafka.common.security";
  return {
    access: { brokers: await freeAddress(), caFile, username, password },
    properties: {
      "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
      "ssl.keystore.location": keystore,
      "ssl.keystore.password": password,
      "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
      "listener.name.sasl_ssl.plain.sasl.jaas.config": `${modules}.plain.PlainLoginModule required user_${username}="${password}";`,
      "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": `${modules}.scram.ScramLoginModule required;`,
    },
  };
}
