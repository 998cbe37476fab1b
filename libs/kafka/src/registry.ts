import { setTimeout as sleep } from "node:timers/promises";
import {
  AfterloopError,
  type AvroSchema,
  messageOf,
  type SchemaId,
  type SchemaRegistry,
  type Topic,
} from "@afterloop/events";
import { withDeadline } from "@afterloop/projection";
import { basic, type TokenSource, tokenSource } from "./oauth.js";
import type { RegistrySettings } from "./settings.js";

const REGISTER_ATTEMPTS = 8;
const PAUSE_MS = 200;
const MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
const BY_ID = { path: "schemas/ids", misses: [200, 403, 404] };
/** A registry without GUIDs may refuse the route in any of these ways. */
const BY_GUID = { path: "schemas/guids", misses: [...BY_ID.misses, 400, 405, 422, 501] };

interface Options extends RegistrySettings {
  timeoutMs: number;
  topicName(topic: Topic): string;
  /** The id of a schema that Afterloop is sure to have. */
  knownId(): Promise<number>;
}

interface Answer {
  status: number;
  body: { id?: number; schema?: string; schemaType?: string; message?: string };
}

type Ask = (path: string, body?: object) => Promise<Answer>;

const refusal = ({ status, body }: Answer): Error =>
  new Error([`status ${status}`, body.message].filter(Boolean).join(": "));

/**
 * A registry with Confluent's API, and one subject for each event type (`TopicRecordNameStrategy`). It goes by
 * HTTP status alone, since the `error_code`s of Confluent, Apicurio, Karapace and Redpanda differ.
 */
export class ConfluentRegistry implements SchemaRegistry {
  readonly #options: Options;
  readonly #address: string;
  readonly #tokens: TokenSource | undefined;
  readonly #authorization: () => Promise<string | undefined>;

  constructor(options: Options) {
    const url = new URL(options.url);
    const { username = decodeURIComponent(url.username), password = decodeURIComponent(url.password) } =
      options;
    this.#tokens = options.token_url ? tokenSource({ ...options, username, password }) : undefined;
    this.#options = options;
    this.#address = url.origin + url.pathname.replace(/\/+$/, "");
    this.#authorization = async () => {
      const token = (await this.#tokens?.get()) ?? options.token;
      return token ? `Bearer ${token}` : username && basic(username, password);
    };
  }

  /** Looks first, so that a producer needs no right to write once the schemas are there. */
  idOf(topic: Topic, schema: AvroSchema): Promise<number> {
    const path = `subjects/${this.#options.topicName(topic)}-${schema.namespace}.${schema.name}`;
    const body = { schema: JSON.stringify(schema) };
    return this.#call(async (ask) => {
      for (let left = REGISTER_ATTEMPTS; ; await sleep(Math.random() * PAUSE_MS)) {
        const found = await ask(path, body);
        const answer = found.status === 404 ? await ask(`${path}/versions`, body) : found;
        if (answer.status < 300 && Number.isInteger(answer.body.id)) return answer.body.id as number;
        if (answer.status < 300) throw new Error("its answer holds no schema id");
        // One of two registrations that overlap may get either.
        const mayPass = answer.status === 409 || answer.status >= 500;
        if (!mayPass || --left === 0) throw refusal(answer);
      }
    });
  }

  /**
   * A proxy or a registry that is starting also answers 404, and Redpanda's 403 for an unknown id is also that for
   * a missing right. A dead letter is for good, so a miss counts only if it recurs just after a known id was read.
   */
  async schemaOf(id: SchemaId): Promise<unknown> {
    const schema = await this.#fetch(id);
    if (schema !== undefined) return schema;
    await this.#fetch(await this.#options.knownId(), { isKnown: true });
    return this.#fetch(id);
  }

  #fetch(id: SchemaId, { isKnown = false } = {}): Promise<unknown> {
    return this.#call(async (ask) => {
      const { path, misses } = typeof id === "number" ? BY_ID : BY_GUID;
      const answer = await ask(`${path}/${id}`);
      const { schema, schemaType = "AVRO" } = answer.body;
      const parsed = answer.status === 200 && schemaType === "AVRO" ? jsonIn(schema) : undefined;
      if (parsed === undefined && (isKnown || !misses.includes(answer.status))) throw refusal(answer);
      return parsed;
    });
  }

  async #call<Result>(work: (ask: Ask) => Promise<Result>): Promise<Result> {
    const { timeoutMs } = this.#options;
    const signal = AbortSignal.timeout(timeoutMs);
    let silence = `no answer within ${timeoutMs} ms`;
    const ask: Ask = async (path, body) => {
      const authorization = await this.#authorization();
      const response = await fetch(`${this.#address}/${path}`, {
        signal,
        headers: {
          accept: `${MEDIA_TYPE}, application/json`,
          "content-type": MEDIA_TYPE,
          ...(authorization && { authorization }),
        },
        ...(body && { method: "POST", body: JSON.stringify(body) }),
      });
      const answer = { status: response.status, body: jsonIn(await response.text()) ?? {} };
      if (answer.status === 401) this.#tokens?.forget();
      if (answer.status !== 429) return answer;
      silence = `it limited the rate (status 429) for all of ${timeoutMs} ms`;
      await sleep(1000 * Number(response.headers.get("retry-after")) || PAUSE_MS, undefined, { signal });
      return ask(path, body);
    };
    try {
      return await withDeadline(work(ask), timeoutMs, () => {
        throw new Error(silence);
      });
    } catch (error) {
      const reason = signal.aborted ? silence : messageOf((error as Error).cause ?? error).slice(0, 300);
      throw new AfterloopError(
        "REGISTRY_UNAVAILABLE",
        `cannot use the schema registry at ${this.#address}: ${reason}`,
      );
    }
  }
}

function jsonIn(text = ""): object | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
