import { coversAll } from "@afterloop/app";
import { AfterloopError, type ErrorCode } from "@afterloop/events";
import type { Logger } from "@afterloop/projection";
import type { FastifyError, FastifyInstance, FastifyReply } from "fastify";

const CODES: Record<number, string> = {
  401: "UNAUTHORIZED",
  403: "FORBIDDEN",
  404: "NOT_FOUND",
  413: "TOO_LARGE",
  415: "UNSUPPORTED_MEDIA_TYPE",
  429: "TOO_MANY_REQUESTS",
  500: "INTERNAL",
};

/** Any other code is an outage. */
const STATUSES: Partial<Record<ErrorCode, number>> = {
  BAD_REQUEST: 400,
  INVALID_EVENT: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  TOO_LARGE: 413,
};

/** In place of Fastify's own wording. */
const ADVICE: Record<number, string> = {
  415: "send the header Content-Type: application/json, or application/x-ndjson",
  500: "the server's log has the cause",
  503: "a server behind the gateway is away; try again",
};

export class HttpError extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

/** Sets the reply's status and headers. An outage is 503, so that a client knows to try again. */
export function prepareFailure(
  error: FastifyError,
  reply: FastifyReply,
  logger: Logger,
  advice: Record<number, string> = {},
): { code: string; message: string } {
  const { caller } = reply.request;
  const isOwn = error instanceof AfterloopError;
  const status = isOwn ? (STATUSES[error.code] ?? 503) : (error.statusCode ?? 500);
  if (status === 500) logger.error({ err: error }, "a request failed");
  if (status === 401) reply.header("www-authenticate", "Bearer");
  if (status === 429 || status === 503) reply.header("retry-after", "1");
  // Fastify would hang up on a body that was refused halfway, and its sender could miss the answer.
  if (status === 429) reply.removeHeader("connection");
  reply.code(status);
  // An outage's own words name the servers behind the gateway.
  const isTold = (isOwn || error instanceof HttpError) && (status !== 503 || (caller && coversAll(caller)));
  return {
    code: isOwn ? error.code : (CODES[status] ?? "BAD_REQUEST"),
    message: isTold ? error.message : (advice[status] ?? ADVICE[status] ?? error.message),
    ...(isOwn && error.details),
  };
}

/** Every failure is `{ code, message }`. */
export function answerErrors(server: FastifyInstance, logger: Logger): void {
  server.setNotFoundHandler(() => {
    throw new HttpError(404, "no such path; /openapi.json lists them");
  });
  server.setErrorHandler((error: FastifyError, _, reply) =>
    reply.type("application/json").send(prepareFailure(error, reply, logger)),
  );
}
