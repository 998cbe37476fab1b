import { counted, percent } from "@afterloop/events";
import { readEvents } from "@afterloop/importers";
import { type Globals, settingsFor, withBackend } from "../context.js";
import { tryCatchUp } from "../fold.js";
import { ingest, reportTally } from "../ingest.js";
import { tell } from "../output.js";
import { Progress } from "../progress.js";

export async function run(options: Globals, paths: string[]): Promise<number> {
  const settings = settingsFor(options);
  const tally = { accepted: 0, rejected: 0 };
  const progress = new Progress();
  const chunks = readEvents(paths, {
    project: settings.project,
    stdin: process.stdin,
    onProgress: (read, total) =>
      progress.show(
        `Importing: ${counted(tally.accepted, "event")}${total ? `, ${percent(read / total)}` : ""}`,
      ),
  });
  await withBackend(settings, async (backend) => {
    try {
      await ingest(backend, chunks, tally);
    } catch (error) {
      tell(
        `Stopped after ${counted(tally.accepted, "event")}. Importing again is safe: each event counts once.`,
      );
      throw error;
    }
    progress.end();
    await tryCatchUp(backend);
  });
  return reportTally(options, tally);
}
