import type { z } from "zod";
import type { Context, Sections } from "./context.js";

/** What the words for a terminal may depend on, besides the answer. */
export interface Asked<Input, Settings> {
  project: string;
  input: Input;
  settings: Settings;
}

/** One use case. The CLI, HTTP, OpenAPI, MCP and the SDK are all made from this. */
export interface Operation<Input = Record<string, unknown>, Output = unknown, Settings = Sections> {
  /** `deploys.list` is the route `/v1/deploys/list`, and the command `afterloop deploys list`. */
  name: string;
  /** A phrase for `--help` and OpenAPI. */
  summary: string;
  /** What a token needs. */
  scope: "read" | "publish" | "decide";
  /** An object. Its fields are the flags, and the query or body. `project` and `now` are in the context. */
  input: z.ZodType<Input>;
  /** An object. It describes what `run` gives, which `--json` prints and HTTP answers as it is. */
  output: z.ZodType<Output>;
  run(input: Input, context: Context<Settings>): Promise<Output>;
  /** The answer as text for a terminal. Without this, it is printed as JSON. */
  describe?(output: Output, asked: Asked<Input, Settings>): string;
  /** The words of the command, where the name does not give them; false for none. */
  command?: string | false;
  /** The fields that the command takes as arguments. `query...` takes all that are left, joined. */
  arguments?: readonly string[];
  /** A read is a GET, unless its input is nested or this says that it does not belong in a URL. */
  method?: "POST";
  /** Offers a read over MCP, as the tool of this name. */
  tool?: string;
  /** An agent waits for it. Its views keep to the read deadline and never reject, and `run` must not either. */
  forAgents?: boolean;
}

/** zod types an empty object as one that can hold nothing, not even the project. */
type Fields<Input> = string extends keyof Input ? object : Input;

/** Infers the types of `run` and `describe` from the two schemas. */
export function defineOperation<Input, Output, Settings = Sections>(
  operation: Operation<Input, Output, Settings>,
): Operation<Fields<Input>, Output> {
  return operation as unknown as Operation<Fields<Input>, Output>;
}
