// The gate loads this file too, so it imports no schema.
import http from "node:http";
import { AfterloopError, type ErrorCode, messageOf } from "@afterloop/events";
import { FALLBACK_HEADER } from "../limits.js";
import { findLocalToken, LOCAL_ADDRESS } from "./local-token.js";

const MAX_SOCKETS = 64;
const MAX_ANSWER_BYTES = 256 * 1024 * 1024;
/** Under the idle timeout of the usual proxies. */
const IDLE_SOCKET_MS = 50_000;

/** The same request would get the same answer. Any other failure is an outage. */
const REFUSALS: Record<number, ErrorCode> = {
  400: "BAD_REQUEST",
  401: "UNAUTHORIZED",
  403: "FORBIDDEN",
  404: "NOT_FOUND",
  413: "TOO_LARGE",
};

export interface Request {
  method: "GET" | "POST";
  /** With its query. */
  path: string;
  /** JSON. */
  body?: string;
  timeoutMs: number;
}

export interface Answer {
  body: Record<string, unknown>;
  /** The server had to do without its store. */
  isFallback: boolean;
}

export function isOutage(error: unknown): boolean {
  return error instanceof AfterloopError && error.code === "SERVER_UNAVAILABLE";
}

/** A gateway, over connections that are kept open. A redirect is not followed, so the token goes nowhere else. */
export class Server {
  readonly #url: URL;
  readonly #transport: Pick<typeof http, "request" | "Agent">;
  readonly #options: http.RequestOptions & { agent: http.Agent };
  readonly #prefix: string;
  readonly #token: string | undefined;
  readonly #userFolder: string;
  /** Once set, nothing is sent. */
  #refusal: AfterloopError | undefined;

  constructor(
    url: string,
    { token, userFolder, isLogWithheld }: { token?: string; userFolder: string; isLogWithheld: boolean },
  ) {
    if (isLogWithheld) {
      const message =
        "the settings file names a log, and no log is used until you run `afterloop trust`, or name a local one with --data";
      this.#refusal = new AfterloopError("INVALID_SETTINGS", message);
    }
    this.#url = new URL(url);
    this.#transport = this.#url.protocol === "https:" ? process.getBuiltinModule("node:https") : http;
    this.#options = {
      host: this.#url.hostname.replace(/^\[|\]$/g, ""),
      port: this.#url.port,
      agent: new this.#transport.Agent({ keepAlive: true, maxSockets: MAX_SOCKETS, timeout: IDLE_SOCKET_MS }),
    };
    this.#prefix = this.#url.pathname.replace(/\/+$/, "");
    this.#token = token;
    this.#userFolder = userFolder;
  }

  /** Rejects with the server's refusal, or with SERVER_UNAVAILABLE. */
  ask(request: Request): Promise<Answer> {
    const { method, path, body, timeoutMs } = request;
    if (this.#refusal) return Promise.reject(this.#refusal);
    return new Promise((resolve, reject) => {
      const localToken = this.#token ? undefined : findLocalToken(this.#userFolder, this.#url);
      const token = this.#token || localToken;
      const sent = this.#transport.request({
        ...this.#options,
        ...(localToken && { host: LOCAL_ADDRESS }),
        method,
        path: this.#prefix + path,
        headers: {
          ...(token && { authorization: `Bearer ${token}` }),
          ...(body && { "content-type": "application/json" }),
        },
      });
      let hasFailed = false;
      const fail = (cause: unknown): void => {
        hasFailed = true;
        clearTimeout(timer);
        reject(this.#unavailable(messageOf(cause)));
        sent.destroy();
      };
      const timer = setTimeout(fail, timeoutMs, `no answer within ${Math.round(timeoutMs)} ms`);
      sent.on("error", (error: NodeJS.ErrnoException) => {
        // The server closed an idle connection just as it was used again. A POST may have arrived even so.
        if (!hasFailed && sent.reusedSocket && error.code === "ECONNRESET" && method === "GET")
          resolve(this.ask(request));
        fail(error);
      });
      sent.on("response", (response) => {
        const chunks: Buffer[] = [];
        let size = 0;
        response.on("error", fail).on("data", (chunk: Buffer) => {
          size += chunk.length;
          if (size > MAX_ANSWER_BYTES) fail("its answer is too large");
          else chunks.push(chunk);
        });
        response.on("end", () => {
          clearTimeout(timer);
          const answer = this.#read(response, Buffer.concat(chunks).toString());
          if (answer instanceof Error) reject(answer);
          else resolve(answer);
        });
      });
      sent.end(body);
    });
  }

  close(): void {
    this.#refusal = new AfterloopError("CLOSED", "the connection is closed");
    this.#options.agent.destroy();
  }

  #read({ statusCode = 0, headers }: http.IncomingMessage, text: string): Answer | AfterloopError {
    const body = objectIn(text);
    if (statusCode === 200 && body) return { body, isFallback: FALLBACK_HEADER in headers };
    const refusal = REFUSALS[statusCode];
    if (typeof body?.message !== "string")
      return this.#unavailable(`it answered ${statusCode}, and not as Afterloop does; check the URL`);
    if (!refusal) return this.#unavailable(body.message);
    if (statusCode === 401)
      return new AfterloopError(
        refusal,
        `${this.#url.origin} does not accept the token; check AFTERLOOP_TOKEN (${body.message})`,
      );
    return new AfterloopError(body.code === "INVALID_EVENT" ? body.code : refusal, body.message);
  }

  #unavailable(cause: string): AfterloopError {
    return new AfterloopError("SERVER_UNAVAILABLE", `cannot use the server at ${this.#url.origin}: ${cause}`);
  }
}

function objectIn(text: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}
