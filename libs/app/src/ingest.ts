import { locate, projectAt } from "@afterloop/config";
import { AfterloopError, counted, type Event, groupBy, isInternal } from "@afterloop/events";
import { type Bytes, type Imported, readEvents, readLive } from "@afterloop/importers";
import type { App } from "./app.js";
import { SOURCES } from "./sources.js";

/** It is true at every moment, also after a failure. */
export interface Tally {
  accepted: number;
  rejected: number;
}

export interface Intake {
  tally: Tally;
  /** Gets the place and cause of each thing that is rejected. */
  onRejected(message: string): void;
}

export interface Transcripts {
  project: string;
  files: number;
  shell_calls: number;
  nonzero_exits: number;
}

export interface ImportOptions extends Intake {
  stdin: Bytes;
  /** Whether the configured project takes every transcript, wherever its session ran. */
  isProjectNamed: boolean;
  onProgress(read: number, total: number): void;
}

/** Publishes past events from files and folders. Gives each project's transcripts, the most first. */
export async function importFiles(app: App, paths: string[], options: ImportOptions): Promise<Transcripts[]> {
  const transcripts = new Map<string, Transcripts>();
  const home = locate(process.cwd()).project;
  const chunks = readEvents(paths, {
    ...options,
    sources: SOURCES,
    project: app.settings.project,
    projectOf(origin) {
      const project = options.isProjectNamed ? undefined : projectAt(origin);
      return project === home ? undefined : project;
    },
    onTranscript({ project = app.settings.project, shellCalls, nonZeroExits }) {
      const sums = transcripts.get(project) ?? { project, files: 0, shell_calls: 0, nonzero_exits: 0 };
      sums.files++;
      sums.shell_calls += shellCalls;
      sums.nonzero_exits += nonZeroExits;
      transcripts.set(project, sums);
    },
  });
  await ingest(app, chunks, options);
  return [...transcripts.values()].sort((a, b) => b.files - a.files);
}

/** Publishes events that are happening now, from JSON text or a stream of it. */
export function emitFrom(app: App, source: string | Bytes, intake: Intake): Promise<void> {
  return ingest(app, readLive(source, app.settings), intake);
}

/** Publishes the good events and names each bad one. */
async function ingest(app: App, chunks: AsyncIterable<Imported[]>, intake: Intake): Promise<void> {
  const { tally, onRejected } = intake;
  for await (const chunk of chunks) {
    const events: Event[] = [];
    for (const result of chunk) {
      if ("event" in result) {
        events.push(result.event);
      } else {
        const { file, line, cause } = result.rejected;
        onRejected(`${file}${line === undefined ? "" : `:${line}`}: ${cause}`);
        tally.rejected++;
      }
    }
    await appendAllowed(app, events, intake);
  }
}

/** A server refuses a whole request for one event that the token may not publish, so those are then sent apart. */
async function appendAllowed(app: App, events: Event[], intake: Intake): Promise<void> {
  try {
    await app.append(events);
    intake.tally.accepted += events.length;
  } catch (error) {
    if (!(error instanceof AfterloopError && error.code === "FORBIDDEN")) throw error;
    const groups = groupBy(events, ({ project, type }) => `${isInternal(type)} ${project}`);
    if (groups.size > 1) {
      for (const group of groups.values()) await appendAllowed(app, group, intake);
    } else {
      intake.onRejected(`${counted(events.length, "event")} of ${events[0]?.project}: ${error.message}`);
      intake.tally.rejected += events.length;
    }
  }
}
