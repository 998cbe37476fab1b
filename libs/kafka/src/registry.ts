import { setTimeout as sleep } from "node:timers/promises";
import {
  AfterloopError,
  type AvroSchema,
  messageOf,
  type SchemaRegistry,
  type Topic,
} from "@afterloop/events";
import { withDeadline } from "@afterloop/projection";
import { SchemaRegistry as RegistryClient, SchemaType } from "@kafkajs/confluent-schema-registry";
import type { RegistrySettings } from "./settings.js";

const REGISTER_ATTEMPTS = 8;
const CONFLICT_PAUSE_MS = 200;
/** What Apicurio answers to one of two registrations that overlap. */
const OVERLAPPED = /already exists|Timeout trying to lock/i;

type Middleware = NonNullable<ConstructorParameters<typeof RegistryClient>[0]["middlewares"]>[number];

/** The client's own `register` also writes a compatibility level, and fails where an operator chose another. */
interface WithApi {
  api: { Subject: { register(request: object): Promise<{ data(): { id: number } }> } };
}

interface Options extends RegistrySettings {
  timeoutMs: number;
  topicName(topic: Topic): string;
  /** Rejects unless the registry answers for a schema that Afterloop is sure to have. */
  checkHealth(): Promise<unknown>;
}

/** A registry with Confluent's API, and one subject for each event type (`TopicRecordNameStrategy`). */
export class ConfluentRegistry implements SchemaRegistry {
  readonly #client: RegistryClient;
  readonly #options: Options;
  readonly #address: string;

  constructor(options: Options) {
    const url = new URL(options.url);
    const username = options.username ?? decodeURIComponent(url.username);
    const password = options.password ?? decodeURIComponent(url.password);
    const timeout: Middleware = () => ({
      request: (request) => request.enhance({ timeout: options.timeoutMs }),
    });
    this.#options = options;
    this.#address = url.origin + url.pathname.replace(/\/+$/, "");
    this.#client = new RegistryClient({
      host: this.#address,
      auth: username ? { username, password } : undefined,
      retry: { retries: 0 },
      middlewares: [timeout],
    });
  }

  /** Looks first, so that a producer needs no right to write once the schemas are there. */
  async idOf(topic: Topic, schema: AvroSchema): Promise<number> {
    const subject = `${this.#options.topicName(topic)}-${schema.namespace}.${schema.name}`;
    const avro = { type: SchemaType.AVRO, schema: JSON.stringify(schema) } as const;
    const { api } = this.#client as unknown as WithApi;
    const findOrRegister = (attempts: number): Promise<number> =>
      this.#client.getRegistryIdBySchema(subject, avro).catch(async (error) => {
        if (statusOf(error) !== undefined) throw error;
        try {
          return (await api.Subject.register({ subject, body: { schema: avro.schema } })).data().id;
        } catch (refusal) {
          if (attempts === 1 || !OVERLAPPED.test(messageOf(refusal))) throw refusal;
          await sleep(Math.random() * CONFLICT_PAUSE_MS);
          return findOrRegister(attempts - 1);
        }
      });
    return this.#call(async () => {
      const id = await findOrRegister(REGISTER_ATTEMPTS);
      if (!Number.isInteger(id)) throw new Error("its answer holds no schema id");
      return id;
    });
  }

  /**
   * A proxy or a registry that is starting also answers 404, and a dead letter is for good. So a miss
   * counts only if it happens again just after the registry has shown itself healthy.
   */
  async schemaOf(id: number): Promise<unknown> {
    const schema = await this.#fetch(id);
    if (schema !== undefined) return schema;
    await this.#options.checkHealth();
    return this.#fetch(id);
  }

  #fetch(id: number): Promise<unknown> {
    return this.#call(async () => {
      try {
        const type = await this.#client.getSchema(id);
        return "schema" in type && typeof type.schema === "function" ? type.schema() : undefined;
      } catch (error) {
        // Without a status, the registry answered with something that the client cannot read as a schema.
        if ((statusOf(error) ?? 404) === 404) return undefined;
        throw error;
      }
    });
  }

  async #call<Result>(work: () => Promise<Result>): Promise<Result> {
    const { timeoutMs } = this.#options;
    try {
      return await withDeadline(work(), timeoutMs, () => {
        throw new Error(`no answer within ${timeoutMs} ms`);
      });
    } catch (error) {
      // The client reports a refused connection as status 400.
      const reason = messageOf(error)
        .replace(/^\S+ - (Error, status 400: )?/, "")
        .slice(0, 300);
      throw new AfterloopError(
        "REGISTRY_UNAVAILABLE",
        `cannot use the schema registry at ${this.#address}: ${reason}`,
      );
    }
  }
}

function statusOf(error: unknown): number | undefined {
  return (error as { status?: number }).status;
}
