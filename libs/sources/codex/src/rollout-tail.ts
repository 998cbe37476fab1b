import { createReadStream, statSync } from "node:fs";
import { type Fields, fieldsOf, readValues } from "@afterloop/importers";
import { CodexRollout } from "./rollout.js";

/** Far enough back to find the call whose result came last. */
const TAIL_BYTES = 4 * 1024 * 1024;

/** The tool events near the end of a Codex rollout, which alone has the exit codes that its hooks lack. */
export async function readRolloutTail(path: string, session: string): Promise<Fields[]> {
  const rollout = new CodexRollout(session);
  const events: Fields[] = [];
  const start = Math.max(0, statSync(path).size - TAIL_BYTES);
  for await (const values of readValues(createReadStream(path, { start }))) {
    for (const line of values.map((one) => fieldsOf("value" in one && one.value))) {
      events.push(...rollout.read(line));
    }
  }
  return events;
}
