import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { locate, projectAt } from "@afterloop/config";
import { AfterloopError, groupBy } from "@afterloop/events";
import { type Bytes, type Imported, readEvents } from "@afterloop/importers";
import type { App } from "./app.js";
import { type ImportSummary, Tallies } from "./import-summary.js";
import { type Intake, ingest } from "./ingest.js";
import { findKnownCalls, MAX_IDS } from "./operations/known-calls.js";
import { SOURCES } from "./sources.js";

export interface ImportOptions extends Intake {
  stdin: Bytes;
  /** Whether the configured project takes every transcript, wherever its session ran. */
  isProjectNamed: boolean;
  onProgress(read: number, total: number): void;
}

/** Publishes past events from files and folders. With none, it reads this repository's sessions from each harness's usual place. */
export async function importFiles(app: App, paths: string[], options: ImportOptions): Promise<ImportSummary> {
  const tallies = new Tallies();
  const { home } = locate(process.cwd());
  const own = projectAt({ cwd: home });
  const searches = paths.length === 0;
  const chunks = readEvents(searches ? usualFolders() : paths, {
    ...options,
    sources: SOURCES,
    project: app.settings.project,
    placeOf(origin) {
      const project = options.isProjectNamed && !searches ? undefined : projectAt(origin);
      const root = origin.cwd && existsSync(origin.cwd) ? locate(origin.cwd).root : undefined;
      const isHere = project === own || project === locate(home).project;
      return { project: isHere ? undefined : (project ?? (searches ? "" : undefined)), root };
    },
    onOtherProject: searches ? () => tallies.skipTranscript() : undefined,
    onTranscript: (transcript, project) => tallies.addTranscript(transcript, project),
  });
  await ingest(app, counting(app, chunks, tallies), options);
  return tallies.summary;
}

function usualFolders(): string[] {
  const folders = SOURCES.flatMap((source) => source.folders?.(homedir(), process.env) ?? []);
  const found = folders.filter(existsSync);
  if (found.length > 0) return found;
  throw new AfterloopError(
    "NOT_FOUND",
    `no harness has left sessions in ${folders.join(", ")}; name the files to import`,
  );
}

/** Looks each call up before it is published. All are published even so: a lookup may be behind an erasure. */
async function* counting(
  app: App,
  chunks: AsyncIterable<Imported[]>,
  tallies: Tallies,
): AsyncIterable<Imported[]> {
  for await (const chunk of chunks) {
    const calls = chunk.flatMap((one) => ("event" in one && one.isCall ? one.event : []));
    for (const [project, events] of groupBy(calls, (event) => event.project)) {
      while (events.length > 0) {
        const some = events.splice(0, MAX_IDS);
        // A token may lack the right to read.
        const { known } = await app
          .call(findKnownCalls, { project, ids: some.map(({ id }) => id) })
          .catch(() => ({ known: [] }));
        tallies.addCalls(some, new Set(known));
      }
    }
    yield chunk;
  }
}
