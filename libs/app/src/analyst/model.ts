import { text } from "node:stream/consumers";
import { messageOf, scrub } from "@afterloop/events";
import { bounded } from "@afterloop/importers";
import { z } from "zod";

const MAX_REPLY_BYTES = 1024 * 1024;
const MAX_TOKENS = 800;

export interface Endpoint {
  /** The base of an OpenAI-compatible API, usually ending in /v1. */
  url: string;
  model: string;
  api_key?: string;
  timeout_ms: number;
}

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

const completion = z.object({
  choices: z.array(z.object({ message: z.object({ content: z.string().nullish() }) })).min(1),
});

/** One call, with no retry. Rejects with a reason that holds nothing of the reply or the key. */
export async function complete(
  endpoint: Endpoint,
  messages: Message[],
  schema: object,
  stop?: AbortSignal,
): Promise<string> {
  const { model, api_key, timeout_ms } = endpoint;
  const url = new URL(endpoint.url);
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, "/chat/completions");
  const timeout = AbortSignal.timeout(timeout_ms);
  try {
    const response = await fetch(url, {
      method: "POST",
      redirect: "error",
      signal: AbortSignal.any(stop ? [timeout, stop] : [timeout]),
      headers: { "content-type": "application/json", ...(api_key && { authorization: `Bearer ${api_key}` }) },
      body: JSON.stringify({
        model,
        messages,
        max_tokens: MAX_TOKENS,
        response_format: { type: "json_schema", json_schema: { name: "retro_analysis", schema } },
      }),
    });
    if (!response.ok) {
      await response.body?.cancel();
      throw new Error(`it answered ${response.status}`);
    }
    const body = await text(bounded(response.body ?? [], MAX_REPLY_BYTES));
    return completion.parse(JSON.parse(body)).choices[0]?.message.content ?? "";
  } catch (error) {
    throw new Error(
      `cannot use the model at ${url.host}: ${timeout.aborted ? `no answer within ${timeout_ms} ms` : reasonOf(error as Error)}`,
    );
  }
}

function reasonOf(error: Error): string {
  if (error instanceof SyntaxError || error instanceof z.ZodError)
    return "its answer is not a chat completion";
  return scrub(messageOf(error.cause ?? error));
}
