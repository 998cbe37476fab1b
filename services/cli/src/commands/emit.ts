import { readLive } from "@afterloop/importers";
import { type Globals, settingsFor, withBackend } from "../context.js";
import { tryCatchUp } from "../fold.js";
import { ingest, reportTally } from "../ingest.js";
import { UsageError } from "../usage.js";

/** An agent may be waiting. Of a backlog, the rest is left to the next commands. */
const FOLD_MS = 500;

export async function run(options: Globals, json?: string): Promise<number> {
  if (json === undefined && process.stdin.isTTY)
    throw new UsageError("give an event as the argument or on stdin");
  const settings = settingsFor(options);
  const tally = { accepted: 0, rejected: 0 };
  await withBackend(settings, async (backend) => {
    const source = json === undefined || json === "-" ? process.stdin : json;
    await ingest(backend, readLive(source, { project: settings.project }), tally);
    if (backend.kind === "embedded") await tryCatchUp(backend, undefined, AbortSignal.timeout(FOLD_MS));
  });
  return reportTally(options, tally);
}
