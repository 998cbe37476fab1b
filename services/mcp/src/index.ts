import { type App, freshen, inputSchemaOf, parseInput } from "@afterloop/app";
import type { Operation } from "@afterloop/descriptors";
import { messageOf } from "@afterloop/events";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };

/** A backlog is left to the next calls. */
const FOLD_MS = 2000;
/** With these, an agent's read would be journaled. */
const JOURNALED = ["run", "item", "session"];

/** Offers each read that names a tool, and nothing that writes, until stdin ends or the signal aborts. */
export async function serveMcp(app: App, signal: AbortSignal): Promise<void> {
  const operations = app.settings.features.flatMap(({ operations = [] }) => operations);
  const onerror = (error: Error): void =>
    app.logger.warn({ reason: messageOf(error) }, "an MCP message failed");
  const connection = serveStdio(
    () => {
      const server = new McpServer({ name: "afterloop", version: manifest.version });
      for (const operation of operations)
        if (operation.tool && operation.scope === "read") offer(server, app, operation, operation.tool);
      return server;
    },
    { onerror },
  );
  await new Promise((resolve) => {
    process.stdin.once("end", resolve).once("close", resolve);
    signal.addEventListener("abort", resolve);
  });
  await connection.close();
}

function offer(server: McpServer, app: App, operation: Operation<unknown>, name: string): void {
  const whole = inputSchemaOf(operation);
  const hidden = ["now", ...(operation.forAgents ? JOURNALED : [])];
  const inputSchema = z.object(
    Object.fromEntries(Object.entries(whole.shape).filter(([field]) => !hidden.includes(field))),
  );
  const annotations = { readOnlyHint: true, openWorldHint: false };
  server.registerTool(name, { description: operation.summary, inputSchema, annotations }, async (given) => {
    const input = parseInput(operation, given);
    if (!operation.forAgents) await freshen(app, { signal: AbortSignal.timeout(FOLD_MS) }).catch(() => {});
    const output = (await app.call(operation, input)) as Record<string, unknown>;
    return { content: [{ type: "text", text: JSON.stringify(output) }], structuredContent: output };
  });
}
