import { LIMITS } from "@afterloop/app";
import type { FastifyInstance } from "fastify";
import { HttpError } from "./http-error.js";

/** Only JSON is read. A page cannot send that to another origin without asking first. */
export function readBodies(server: FastifyInstance): void {
  server.removeAllContentTypeParsers();
  const options = { parseAs: "buffer", bodyLimit: LIMITS.bodyBytes } as const;
  server.addContentTypeParser("application/json", options, async (_: unknown, body: Buffer) =>
    parse(textOf(body), "the body"),
  );
  server.addContentTypeParser(
    ["application/x-ndjson", "application/ndjson", "application/jsonl"],
    options,
    async (_: unknown, body: Buffer) =>
      textOf(body)
        .split("\n")
        .flatMap((line, index) => (line.trim() ? [parse(line, `line ${index + 1}`)] : [])),
  );
}

function textOf(body: Buffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(body);
  } catch {
    throw new HttpError(400, "the body is not UTF-8");
  }
}

function parse(text: string, what: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new HttpError(400, `${what} is not one valid JSON value`);
  }
  if (nestsDeeper(value, LIMITS.nesting))
    throw new HttpError(400, `${what} nests more than ${LIMITS.nesting} deep`);
  return value;
}

function nestsDeeper(value: unknown, levels: number): boolean {
  return (
    typeof value === "object" &&
    value !== null &&
    (levels === 0 || Object.values(value).some((inner) => nestsDeeper(inner, levels - 1)))
  );
}
