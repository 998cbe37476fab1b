import {
  type AppOperation,
  FALLBACK_HEADER,
  type LocalApp,
  parseInput,
  routeOf,
  trimAnswer,
} from "@afterloop/app";
import type { FastifyInstance } from "fastify";

/** One route for each operation. A field may be in the query or the body, which wins. */
export function serveApi(server: FastifyInstance, app: LocalApp): void {
  for (const operation of app.settings.features.flatMap(
    ({ operations = [] }): readonly AppOperation[] => operations,
  )) {
    const { method, path: url } = routeOf(operation);
    const { bodyField, scope } = operation;
    server.route({
      method,
      url,
      config: { operation, scope },
      async handler({ query, body, caller }, reply) {
        const fields = bodyField
          ? { [bodyField]: [body].flat() }
          : typeof body === "object" && !Array.isArray(body) && body;
        const input = parseInput(operation, { ...(query as object), ...fields });
        const answer = await app.call(operation, input, {
          caller,
          onFallback: () => void reply.header(FALLBACK_HEADER, "1"),
        });
        return trimAnswer(caller, operation, answer);
      },
    });
  }
}
